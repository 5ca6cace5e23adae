package bugs;

import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;

/**
 * A hook that throws if it comes in the middle of a transfer, in a program that is its own agent.
 * After start-up it retransforms all classes that have breakpoints, or it gives Account new code.
 */
public class Instrumented {
    static final String WITH_BREAKPOINTS = "(bugs|curfew)[^/]*|java.lang.(Thread|\\w*Shutdown\\w*)";
    static Instrumentation instrumentation;

    static class Account {
        static int here = 100;
        static int there;

        static void transfer() {
            here--;
            there++;
        }

        static void audit() {
            if (here + there != 100) {
                throw new IllegalStateException("money is missing");
            }
        }
    }

    public static void premain(String options, Instrumentation given) throws Exception {
        instrumentation = given;
        given.retransformClasses(Thread.class);
    }

    public static void main(String[] args) throws Exception {
        Account.audit();
        Runtime.getRuntime().addShutdownHook(new Thread(Account::audit, "audit"));
        System.out.println("Started");
        if (args[0].equals("retransforms")) {
            Class<?>[] loaded = instrumentation.getAllLoadedClasses();
            instrumentation.retransformClasses(Arrays.stream(loaded)
                    .filter(type -> type.getName().matches(WITH_BREAKPOINTS))
                    .toArray(Class<?>[]::new));
        } else {
            byte[] code = Files.readAllBytes(Paths.get(args[0]));
            instrumentation.redefineClasses(new ClassDefinition(Account.class, code));
        }
        Account.transfer();
        Thread.sleep(Long.MAX_VALUE);
    }
}
