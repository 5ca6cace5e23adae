package virtual;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;

/** Prints on one line how each kind of wait ends on a virtual thread, which has to be as on real carriers. */
public class Waits {
    static final List<String> results = new ArrayList<>();
    static final Object monitor = new Object();

    interface Ending {
        void end(Thread waiter) throws Exception;
    }

    static void run(Callable<?> wait, Ending ending) throws Exception {
        FutureTask<?> task = new FutureTask<>(wait);
        ending.end(Thread.startVirtualThread(task));
        try {
            results.add(String.valueOf(task.get()));
        } catch (ExecutionException e) {
            results.add(e.getCause().getClass().getSimpleName());
        }
    }

    /** Ends the wait once it has begun. */
    static Ending then(Ending ending) {
        return waiter -> {
            while (waiter.getState() == Thread.State.RUNNABLE) {
                Thread.sleep(1);
            }
            results.add(waiter.getState().toString());
            ending.end(waiter);
        };
    }

    static String sleep(long millis) throws InterruptedException {
        Thread.sleep(millis);
        return "slept";
    }

    static boolean park() {
        LockSupport.park();
        return Thread.interrupted();
    }

    static String await(long millis) throws InterruptedException {
        synchronized (monitor) {
            monitor.wait(millis);
            return "waited";
        }
    }

    static void wake(Thread waiter) {
        synchronized (monitor) {
            monitor.notify();
        }
    }

    static void threads() throws Exception {
        run(() -> Thread.currentThread().isVirtual() && Thread.currentThread().isDaemon(), Thread::join);
        run(() -> UUID.randomUUID().version(), Thread::join);
        run(() -> sleep(5), Thread::join);
        run(() -> sleep(60_000), then(Thread::interrupt));
        run(Waits::park, then(LockSupport::unpark));
        run(Waits::park, then(Thread::interrupt));
        run(() -> await(5), Thread::join);
        run(() -> await(0), then(Waits::wake));
        run(() -> await(60_000), then(Thread::interrupt));
        Thread sleeper = Thread.startVirtualThread(Waits::park);
        run(() -> sleeper.join(Duration.ofMillis(5)), Thread::join);
        run(() -> sleeper.join(Duration.ofMinutes(1)), then(waiter -> sleeper.interrupt()));
        CountDownLatch isInside = new CountDownLatch(1);
        Thread.startVirtualThread(new FutureTask<>(() -> {
            synchronized (monitor) {
                isInside.countDown();
                return sleep(20);
            }
        }));
        isInside.await();
        run(() -> await(1), Thread::join);
    }

    static void sockets() throws Exception {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Socket client = new Socket()) {
            run(() -> server.accept().isConnected(), then(waiter -> client.connect(server.getLocalSocketAddress())));
            try (Socket near = new Socket(server.getInetAddress(), server.getLocalPort());
                    Socket far = server.accept()) {
                run(() -> near.getInputStream().read(), then(waiter -> far.getOutputStream().write(7)));
                near.setSoTimeout(5);
                run(() -> near.getInputStream().read(), Thread::join);
                run(() -> far.getInputStream().read(), then(Thread::interrupt));
                results.add("closed=" + far.isClosed());
            }
            run(server::accept, then(waiter -> close(server)));
        }
    }

    static void close(ServerSocket server) throws IOException {
        server.close();
    }

    static void selectors() throws Exception {
        try (Selector selector = Selector.open()) {
            Pipe pipe = Pipe.open();
            pipe.source().configureBlocking(false).register(selector, SelectionKey.OP_READ);
            run(() -> selector.select(5), Thread::join);
            run(selector::select, waiter -> {
                Thread.sleep(5);
                pipe.sink().write(ByteBuffer.allocate(1));
            });
        }
    }

    public static void main(String[] args) throws Exception {
        threads();
        sockets();
        selectors();
        System.out.println(String.join(" ", results));
    }
}
