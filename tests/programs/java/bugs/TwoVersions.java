package bugs;

import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;

/** Runs a library's Gauge from each of the jars that it is given, and has a hook look at the last. */
public class TwoVersions {
    public static void main(String[] args) throws Exception {
        System.out.println("Started");
        for (int i = 0; i < args.length; i++) {
            URL[] jar = {new File(args[i]).toURI().toURL()};
            Class<?> type = new URLClassLoader(jar, null).loadClass("libraries.Gauge");
            Object gauge = type.getConstructor().newInstance();
            if (i == args.length - 1) {
                Thread hook = new Thread(() -> System.out.println(gauge));
                try {
                    Runtime.getRuntime().addShutdownHook(hook);
                } catch (IllegalStateException e) {
                    return;
                }
            }
            ((Runnable) gauge).run();
        }
        Thread.sleep(Long.MAX_VALUE);
    }
}
