package bugs;

import java.util.logging.Logger;

/**
 * The hook logs, but the hook of java.util.logging may have removed the handlers by then. The same
 * race, with Log4j, is https://github.com/apache/druid/pull/1387. The check looks for the line.
 */
public class ClosedLogger {
    static final Logger log = Logger.getLogger("shop");

    public static void main(String[] args) {
        log.info("opening");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            if (args[0].equals("fixed")) {
                System.err.println("goodbye");
            } else {
                log.info("goodbye");
            }
        }, "goodbye"));
        System.out.println("Started");
    }
}
