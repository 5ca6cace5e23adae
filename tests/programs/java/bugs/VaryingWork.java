package bugs;

import java.io.IOException;

/**
 * Its amount of work comes from a child process, which no token decides. After that work it locks
 * the accounts and then the journal. Unless it is "fixed", the hook does so the other way round.
 */
public class VaryingWork {
    static final Object ACCOUNTS = new Object();
    static final Object JOURNAL = new Object();
    static int balance;
    static int recorded;

    static void record(Object outer, Object inner) {
        synchronized (outer) {
            synchronized (inner) {
                recorded = balance;
            }
        }
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        Process child = new ProcessBuilder("head", "-c1", "/dev/urandom").start();
        int payments = 1 + child.getInputStream().read() % 16;
        child.waitFor();
        Runnable inOrder = () -> record(ACCOUNTS, JOURNAL);
        Runnable save = args[0].equals("fixed") ? inOrder : () -> record(JOURNAL, ACCOUNTS);
        Runtime.getRuntime().addShutdownHook(new Thread(save, "save"));
        System.out.println("Started");
        for (int i = 0; i < payments; i++) {
            balance++;
        }
        inOrder.run();
        Thread.sleep(Long.MAX_VALUE);
    }
}
