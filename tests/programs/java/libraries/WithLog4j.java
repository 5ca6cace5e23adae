package libraries;

import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/**
 * Log4j 2 stops in a hook of its own, so the last line of the program's hook can be lost:
 * https://github.com/camunda/camunda/issues/3857. The fix there turns Log4j's hook off.
 */
public class WithLog4j {
    public static void main(String[] args) {
        boolean fixed = args[0].equals("fixed");
        System.setProperty("log4j.shutdownHookEnabled", String.valueOf(!fixed));
        System.setProperty("log4j2.level", "INFO");
        System.setProperty("log4j2.disableJmx", "true");
        Logger log = LogManager.getLogger("broker");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            log.info("goodbye");
            if (fixed) {
                LogManager.shutdown();
            }
        }, "goodbye"));
        log.info("Started");
    }
}
