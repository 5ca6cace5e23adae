package sound;

import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Phaser;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.stream.IntStream;

/** A service with most of java.util.concurrent in it, and random numbers, that stops properly. */
public class Crowd {
    static final BlockingQueue<Integer> queue = new ArrayBlockingQueue<>(1);
    static final ConcurrentHashMap<Integer, Integer> cache = new ConcurrentHashMap<>();
    static final ReadWriteLock lock = new ReentrantReadWriteLock();
    static final AtomicInteger count = new AtomicInteger();
    static final Phaser phaser = new Phaser(2);

    /** One thread can be switched away from in the initialiser, for which another then waits. */
    static class Lazy {
        static final int FIRST = count();
    }

    static int count() {
        lock.writeLock().lock();
        try {
            return count.incrementAndGet();
        } finally {
            lock.writeLock().unlock();
        }
    }

    static void consume() {
        try {
            phaser.awaitAdvanceInterruptibly(phaser.arrive());
            while (true) {
                cache.computeIfAbsent(Lazy.FIRST + queue.take() % 2, key -> count());
                Thread.sleep(ThreadLocalRandom.current().nextInt(50));
            }
        } catch (InterruptedException e) {
            System.out.println("consumed " + cache);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        ExecutorService pool = Executors.newCachedThreadPool();
        ScheduledExecutorService ticks = Executors.newScheduledThreadPool(1);
        pool.execute(Crowd::consume);
        pool.execute(Crowd::consume);
        ticks.scheduleAtFixedRate(() -> queue.offer(new Random().nextInt(9)), 0, 20, TimeUnit.MILLISECONDS);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            ticks.shutdown();
            pool.shutdownNow();
            try {
                if (!pool.awaitTermination(10, TimeUnit.SECONDS)) {
                    throw new IllegalStateException("the pool has not stopped");
                }
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }, "stop"));
        System.out.println("Started");
        queue.offer(new SplittableRandom().nextInt(9), 1, TimeUnit.SECONDS);
        System.gc();
        CompletableFuture<Integer> later = CompletableFuture.supplyAsync(() -> Lazy.FIRST);
        System.out.println(IntStream.range(0, 3).parallel().map(i -> count()).sum() + later.join());
        System.out.println(ThreadLocalRandom.current().nextLong() + " " + Math.random());
    }
}
