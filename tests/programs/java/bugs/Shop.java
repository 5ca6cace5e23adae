package bugs;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/**
 * A store with a journal. With "order", the hook locks the journal and then the store, and
 * compaction locks them the other way round. With "exit", compaction finds the journal closed and
 * exits under the store's lock. With "fixed", neither happens.
 */
public class Shop {
    static String bug;
    static final Store store = new Store();
    static final Journal journal = new Journal();

    static class Store {
        final Map<String, Integer> data = new HashMap<>();

        synchronized void put(String key, int value) {
            data.put(key, value);
        }

        synchronized int size() {
            return data.size();
        }

        synchronized void compact() {
            if (!journal.truncate() && bug.equals("exit")) {
                System.exit(1);
            }
        }
    }

    static class Journal {
        final List<String> log = new ArrayList<>();
        boolean closed;

        synchronized void append(String entry) {
            log.add(entry);
        }

        synchronized boolean truncate() {
            log.clear();
            return !closed;
        }

        synchronized void close() {
            closed = true;
            if (bug.equals("order")) {
                log.add("size " + store.size());
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        bug = args[0];
        Runtime.getRuntime().addShutdownHook(new Thread("flush") {
            @Override
            public void run() {
                journal.close();
                System.out.println("saved " + store.size());
            }
        });
        System.out.println("Started");
        ExecutorService pool = Executors.newFixedThreadPool(2);
        for (int i = 0; i < 3; i++) {
            final int n = i;
            pool.submit(new Runnable() {
                @Override
                public void run() {
                    journal.append("k" + n);
                    store.put("k" + n, n);
                    if (n == 1) {
                        store.compact();
                    }
                }
            });
        }
        pool.shutdown();
        pool.awaitTermination(1, TimeUnit.MINUTES);
    }
}
