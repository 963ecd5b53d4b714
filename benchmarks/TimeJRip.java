import java.io.BufferedReader;
import java.io.FileReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import weka.classifiers.rules.JRip;
import weka.core.Instances;

/** For each ARFF path on standard input, prints the CPU seconds of JRip's buildClassifier. */
public class TimeJRip {
    public static void main(String[] arguments) throws Exception {
        // The fitting thread's clock leaves out compilation and garbage collection.
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        BufferedReader paths = new BufferedReader(new InputStreamReader(System.in));
        for (String path = paths.readLine(); path != null; path = paths.readLine()) {
            Instances table;
            try (FileReader file = new FileReader(path)) {
                table = new Instances(file);
            }
            table.setClassIndex(table.numAttributes() - 1);
            double least = Double.POSITIVE_INFINITY, spent = 0;
            for (int run = 0; run < 5 && spent < 0.3; run++) {
                long start = clock.getCurrentThreadCpuTime();
                new JRip().buildClassifier(table);
                double seconds = (clock.getCurrentThreadCpuTime() - start) / 1e9;
                least = Math.min(least, seconds);
                spent += seconds;
            }
            System.out.println(least);
        }
    }
}
