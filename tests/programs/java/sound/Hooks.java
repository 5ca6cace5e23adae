package sound;

import java.security.SecureRandom;

/** Its hooks have other identity hashes in every run, as when a thread of a pool adds them. */
public class Hooks {
    public static void main(String[] args) {
        for (int skipped = new SecureRandom().nextInt(1000); skipped > 0; skipped--) {
            System.identityHashCode(new Object());
        }
        for (int number = 0; number < 8; number++) {
            String line = "hook " + number;
            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println(line), line));
        }
        System.out.println("Started");
    }
}
