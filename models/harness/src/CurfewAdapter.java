import java.io.BufferedReader;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.security.Permission;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Runs one curfew scenario on the JVM and prints its trace. Java 8 and later.
 *
 * <p>It uses no shutdown hook, delete-on-exit or logger for its own ends, because each claims a
 * system slot that scenarios can see. It uses no lambda, which would double the time of a run.
 */
@SuppressWarnings({"deprecation", "removal"}) // Finalizers and the security manager are under test.
public final class CurfewAdapter {
    private static final int CANNOT_EXPRESS = 77;
    private static final List<String> EXPECTATIONS =
            Arrays.asList("always", "sometimes", "never", "rules", "dialects");
    private static final List<String> OPERATIONS = Arrays.asList(
            "add", "remove", "start", "spawn", "join", "interrupt", "alive", "exit", "halt", "signal",
            "throw", "mark", "sleep", "set", "await", "get", "lock", "unlock", "slot", "delete-on-exit",
            "exists", "handler", "finalizer", "finalizers-on-exit", "deny", "stop-if", "create");
    /** The limit of a timed wait. A {@code sleep} outlasts it. */
    private static final long LIMIT_MILLIS = 50;

    private static final FileOutputStream OUT = new FileOutputStream(FileDescriptor.out);

    // Filled before the first operation and only read afterwards.
    private static final Map<String, List<String[]>> BLOCKS = new HashMap<>();
    private static final Map<String, Thread> THREADS = new LinkedHashMap<>();
    private static final Map<String, Group> GROUPS = new HashMap<>();
    private static final Map<String, CountDownLatch> FLAGS = new HashMap<>();
    private static final Map<String, Object> MONITORS = new HashMap<>();
    /** In place of the monitors that a timed lock names, since {@code synchronized} has no limit. */
    private static final Map<String, ReentrantLock> LOCKS = new HashMap<>();
    /** The keywords of the scenario's operations, with the first operand of each {@code deny} and {@code slot}. */
    private static final Set<String> USED = new HashSet<>();
    /** Null unless the harness steers. Then it also sends the signals. */
    private static Gates gates;
    private static Delays delays;
    private static String pid;

    private CurfewAdapter() {}

    /** Runs {@code main} on the launcher's own thread, where a throw decides the exit status. */
    public static void main(String[] args) {
        try {
            load(new File(args[0]));
            Steps.clearInterruptsAtTheEnd();
        } catch (IOException | ReflectiveOperationException | RuntimeException e) {
            fault(e);
        }
        new Actor("main", "main").run();
    }

    private static void load(File scenario) throws IOException {
        String gateFolder = System.getenv("CURFEW_GATES");
        if (gateFolder != null) {
            gates = new Gates(gateFolder);
        }
        Map<String, String[]> threads = new LinkedHashMap<>();
        List<String[]> block = null;
        int operations = 0;
        for (String line : Files.readAllLines(scenario.toPath())) {
            String[] words = line.split("#", -1)[0].trim().split(" ");
            if (words[0].isEmpty() || EXPECTATIONS.contains(words[0])) {
                continue;
            }
            if (words[0].equals("group")) {
                GROUPS.put(words[1], new Group(groupOf(words), words[1]));
            } else if (words[0].equals("thread") || words[0].equals("routine")) {
                block = new ArrayList<>();
                BLOCKS.put(words[1], block);
                if (words[0].equals("thread")) {
                    threads.put(words[1], words);
                }
            } else {
                prepare(words);
                block.add(words);
                operations++;
            }
        }
        delays = new Delays(System.getenv("CURFEW_SEED"), operations);
        for (String[] declaration : threads.values()) {
            THREADS.put(declaration[1], declare(declaration));
        }
        if (gates == null) {
            delays.disturbHashes(new ArrayList<>(THREADS.values()));
        } else {
            orderHooks(threads, System.getenv("CURFEW_HOOK_ORDER"));
            gates.start();
        }
    }

    /**
     * Hooks start in the order of an identity map. So each is declared many times over, and the copy
     * that comes soonest after the hook before it is kept.
     */
    private static void orderHooks(Map<String, String[]> declarations, String order) {
        String[] names = order == null ? new String[0] : order.split(" ");
        if (names.length < 2) {
            return;
        }
        Thread previous = null;
        for (String name : names) {
            Thread best = null;
            for (int copies = 0; copies < 8 * names.length; copies++) {
                Thread copy = declare(declarations.get(name));
                if ((previous == null || precedes(previous, copy)) && (best == null || precedes(copy, best))) {
                    best = copy;
                }
            }
            if (best != null) {
                THREADS.put(name, best);
                previous = best;
            }
        }
    }

    /** The later is put in first, so that a collision of their hashes gives false. */
    private static boolean precedes(Thread earlier, Thread later) {
        Map<Thread, Thread> map = new IdentityHashMap<>();
        map.put(later, later);
        map.put(earlier, earlier);
        return map.keySet().iterator().next() == earlier;
    }

    /** Waits for the thread's turn, or for a random time if the harness does not steer. */
    private static void gate(String place) {
        if (gates == null) {
            delays.pause();
        } else {
            gates.pass(place);
        }
    }

    private static void prepare(String[] op) throws IOException {
        USED.add(op[0].equals("deny") || op[0].equals("slot") ? op[0] + " " + op[1] : op[0]);
        if (!OPERATIONS.contains(op[0]) || (op[0].equals("add") && op.length > 2)) {
            Runtime.getRuntime().halt(CANNOT_EXPRESS);
        } else if (op[0].equals("slot") && !Slots.find()) {
            Runtime.getRuntime().halt(CANNOT_EXPRESS);
        } else if (op[0].equals("set") || op[0].equals("await") || op[0].equals("get")) {
            FLAGS.put(op[1], new CountDownLatch(1));
        } else if (op[0].equals("lock") && isTimed(op)) {
            LOCKS.put(op[1], new ReentrantLock());
        } else if (op[0].equals("lock")) {
            MONITORS.put(op[1], new Object());
        } else if (op[0].equals("signal") && gates == null && pid == null) {
            // Java 8 has no call for its own process id.
            byte[] answer = new byte[32];
            int length = shell("echo $PPID").getInputStream().read(answer);
            pid = new String(answer, 0, length, StandardCharsets.US_ASCII).trim();
        }
    }

    private static boolean isTimed(String[] op) {
        return op.length > 2 && op[2].equals("timed");
    }

    private static Thread declare(String[] words) {
        if (words[1].equals("main")) {
            return Thread.currentThread();
        }
        if (words.length > 2 && words[2].equals("virtual")) {
            return declareVirtual(words[1]);
        }
        Thread thread = new Thread(groupOf(words), new Actor(words[1], words[1]), words[1]);
        thread.setDaemon(words.length > 2 && words[2].equals("daemon"));
        return thread;
    }

    private static Thread declareVirtual(String name) {
        // JDK 21 keeps a carrier for a thread that blocks under a monitor, so each may need its own.
        // With only one, a virtual thread that exits keeps it, and a virtual hook never runs there.
        // JDK 25 runs that hook.
        System.getProperties().putIfAbsent("jdk.virtualThreadScheduler.parallelism", "" + BLOCKS.size());
        try {
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            Method unstarted = Class.forName("java.lang.Thread$Builder").getMethod("unstarted", Runnable.class);
            Thread thread = (Thread) unstarted.invoke(builder, new Actor(name, name));
            thread.setName(name);
            return thread;
        } catch (ReflectiveOperationException e) {
            Runtime.getRuntime().halt(CANNOT_EXPRESS);
            return null;
        }
    }

    private static ThreadGroup groupOf(String[] words) {
        boolean named = words.length > 3 && words[words.length - 2].equals("in");
        return named ? GROUPS.get(words[words.length - 1]) : Thread.currentThread().getThreadGroup();
    }

    private static Process shell(String command) throws IOException {
        return new ProcessBuilder("/bin/sh", "-c", command).start();
    }

    private static void print(String line) {
        try {
            OUT.write((line + "\n").getBytes(StandardCharsets.UTF_8));
        } catch (IOException e) {
            e.printStackTrace();
        }
    }

    private static void fault(Throwable cause) {
        print("! " + cause);
        Runtime.getRuntime().halt(2);
    }

    private static long limitOf(String[] op) {
        return isTimed(op) ? TimeUnit.MILLISECONDS.toNanos(LIMIT_MILLIS) : Long.MAX_VALUE;
    }

    private static void sleepMicros(long micros) {
        Wait.forFlag(new CountDownLatch(1)).within(micros * 1000);
    }

    /** A wait that an interrupt does not end. */
    private abstract static class Wait {
        static Wait forFlag(CountDownLatch flag) {
            return new Wait() {
                @Override
                boolean attempt(long nanos) throws InterruptedException {
                    return flag.await(nanos, TimeUnit.NANOSECONDS);
                }
            };
        }

        static Wait toLock(ReentrantLock lock) {
            return new Wait() {
                @Override
                boolean attempt(long nanos) throws InterruptedException {
                    return lock.tryLock(nanos, TimeUnit.NANOSECONDS);
                }
            };
        }

        abstract boolean attempt(long nanos) throws InterruptedException;

        /** Says whether it succeeded in time, and keeps any interrupt for later. */
        boolean within(long nanos) {
            long start = System.nanoTime();
            boolean interrupted = false;
            while (true) {
                try {
                    boolean succeeded = attempt(nanos - (System.nanoTime() - start));
                    if (interrupted) {
                        Thread.currentThread().interrupt();
                    }
                    return succeeded;
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        }
    }

    /** One block, run under the name that its lines carry. */
    private static final class Actor implements Runnable {
        private final String name;
        private final List<String[]> ops;
        /** The result that a {@code stop-if} would test. */
        private String tested;

        Actor(String name, String block) {
            this.name = name;
            this.ops = BLOCKS.get(block);
        }

        @Override
        public void run() {
            try {
                runFrom(0);
            } finally {
                gate(name + " end");
            }
        }

        /** Runs up to the next unmatched {@code unlock} or the block's end, and returns its index. */
        private int runFrom(int first) {
            int at = first;
            for (; at < ops.size(); at++) {
                String[] op = ops.get(at);
                gate(name + " " + (at + 1));
                if (op[0].equals("unlock")) {
                    break;
                } else if (op[0].equals("throw")) {
                    throw new RuntimeException("thrown by " + name);
                } else if (op[0].equals("stop-if") && op[1].equals(tested)) {
                    return ops.size();
                } else if (op[0].equals("lock")) {
                    at = runLocked(at);
                    if (at == ops.size()) {
                        break;
                    }
                    report(at, "ok");
                } else {
                    report(at, attempt(op));
                }
            }
            return at;
        }

        /** As {@link #runFrom}, for the {@code lock} at this index and what it encloses. */
        private int runLocked(int at) {
            String[] op = ops.get(at);
            ReentrantLock lock = LOCKS.get(op[1]);
            if (lock == null) {
                synchronized (MONITORS.get(op[1])) {
                    return runEnclosed(at, "ok");
                }
            }
            boolean isHeld = Wait.toLock(lock).within(limitOf(op));
            try {
                return runEnclosed(at, isHeld ? "ok" : "timeout");
            } finally {
                if (isHeld) {
                    lock.unlock();
                }
            }
        }

        private int runEnclosed(int lockAt, String result) {
            int end = ops.size();
            try {
                report(lockAt, result);
                end = runFrom(lockAt + 1);
                return end;
            } finally {
                // Only a timed lock can tell when the monitors of a block that is left are released.
                if (end == ops.size() && !LOCKS.isEmpty()) {
                    Steps.release();
                }
            }
        }

        private void report(int at, String result) {
            if (!ops.get(at)[0].equals("stop-if")) {
                tested = result;
            }
            String line = name + " " + (at + 1) + " " + result;
            gate(line);
            print(line);
        }
    }

    private static String attempt(String[] op) {
        try {
            return perform(op);
        } catch (InvocationTargetException e) {
            return refusal(op[0], e.getCause());
        } catch (Throwable e) {
            return refusal(op[0], e);
        }
    }

    private static String perform(String[] op) throws Exception {
        Runtime runtime = Runtime.getRuntime();
        switch (op[0]) {
            case "add": Steps.claimForHooks(); runtime.addShutdownHook(THREADS.get(op[1])); break;
            case "remove": Steps.claimForHooks(); return String.valueOf(runtime.removeShutdownHook(THREADS.get(op[1])));
            case "start": THREADS.get(op[1]).start(); break;
            case "spawn": new Thread(new Actor(op[1], op[1]), op[1]).start(); break;
            case "join": return join(THREADS.get(op[1]), isTimed(op));
            case "interrupt": THREADS.get(op[1]).interrupt(); break;
            case "alive": return String.valueOf(THREADS.get(op[1]).isAlive());
            case "exit": System.exit(Integer.parseInt(op[1])); return "error";
            case "halt": Steps.beforeTheEnd(); runtime.halt(Integer.parseInt(op[1])); return "error";
            case "signal": signal(op[1]); break;
            case "mark": case "stop-if": break;
            case "sleep": sleepMicros(100_000); break;
            case "set": FLAGS.get(op[1]).countDown(); break;
            case "await": return Wait.forFlag(FLAGS.get(op[1])).within(limitOf(op)) ? "ok" : "timeout";
            case "get": return String.valueOf(FLAGS.get(op[1]).getCount() == 0);
            case "slot": Slots.claim(Integer.parseInt(op[1]), op.length > 3, new Actor(op[2], op[2])); break;
            case "delete-on-exit": Steps.claimForFiles(); new File(op[1]).deleteOnExit(); break;
            case "create": new File(op[1]).createNewFile(); break;
            case "exists": return String.valueOf(new File(op[1]).exists());
            case "handler": setHandler(op[1], new Handler(op[2])); break;
            case "finalizer": Finalizable.REACHABLE.add(new Finalizable(new Actor(op[1], op[1]))); break;
            case "finalizers-on-exit":
                Runtime.class.getMethod("runFinalizersOnExit", boolean.class).invoke(null, op[1].equals("on"));
                break;
            case "deny": Policy.deny(op[1]); break;
            default: throw new AssertionError(op[0]);
        }
        return "ok";
    }

    private static String join(Thread thread, boolean isTimed) throws InterruptedException {
        if (!isTimed) {
            thread.join();
            return "ok";
        }
        // Java does not say why a join returned, and a thread that starts just after it is alive too.
        boolean wasAlive = thread.isAlive();
        thread.join(LIMIT_MILLIS);
        return wasAlive && thread.isAlive() ? "timeout" : "ok";
    }

    /** Names what an operation threw. The judge decides whether the operation may give that result. */
    private static String refusal(String op, Throwable e) {
        String message = String.valueOf(e.getMessage());
        if (e instanceof SecurityException) {
            return "denied";
        } else if (e instanceof InterruptedException) {
            return "interrupted";
        } else if (e instanceof IllegalThreadStateException) {
            return "already-started";
        } else if (e instanceof IllegalStateException) {
            return "in-progress";
        } else if (e instanceof IllegalArgumentException && message.contains("running")) {
            return "running";
        } else if (e instanceof IllegalArgumentException && message.contains("registered")) {
            return "duplicate";
        } else if (e instanceof UnsupportedOperationException || e instanceof NoSuchMethodException) {
            return "unsupported";
        } else if (e instanceof InternalError && op.equals("slot")) {
            return "taken";
        } else if (e instanceof InternalError || e instanceof LinkageError) {
            return "init-failed"; // A registry claims its slot in a class initialiser.
        }
        e.printStackTrace();
        return "error";
    }

    private static void signal(String name) {
        if (gates == null) {
            new Sender(name).start();
        }
    }

    /**
     * Places for the breakpoints of a harness that takes the spec's steps one by one.
     *
     * <p>A registry claims its slot in its class initialiser, which runs as part of the instruction that
     * calls it. No breakpoint fits between the two, so in such a run the class is initialised first.
     */
    private static final class Steps {
        private static final boolean ARE_TAKEN_SINGLY = Boolean.getBoolean("curfew.steps");
        private static boolean clearsInterrupts;

        static void claimForHooks() {
            // An operation that is denied must claim nothing.
            if (!USED.contains("deny hooks")) {
                initialise("java.lang.ApplicationShutdownHooks");
            }
        }

        static void claimForFiles() {
            initialise("java.io.DeleteOnExitHook");
            effect();
        }

        /**
         * JDK 25's debug agent crashes if the thread that ends the VM has an interrupt pending. So that
         * is cleared where nothing can see it any more: in the last slot, if that is free, and before a
         * halt. From JDK 24 on, no finalizer follows the one and nothing denies the other.
         */
        static void clearInterruptsAtTheEnd() throws ReflectiveOperationException {
            clearsInterrupts = ARE_TAKEN_SINGLY && USED.contains("interrupt")
                    && Integer.getInteger("java.specification.version", 8) >= 24;
            if (clearsInterrupts && !USED.contains("slot 9") && Slots.find()) {
                Slots.claim(9, false, new Runnable() {
                    @Override
                    public void run() {
                        beforeTheEnd();
                    }
                });
            }
        }

        static void beforeTheEnd() {
            if (clearsInterrupts) {
                Thread.interrupted();
            }
        }

        private static void initialise(String registry) {
            try {
                if (ARE_TAKEN_SINGLY) {
                    Class.forName(registry);
                }
            } catch (ClassNotFoundException | LinkageError | InternalError e) {
                return; // If the claim has failed, so will the operation.
            }
        }

        static void effect() {}

        static void release() {}

        static void findHandler() {}
    }

    /** The system slots, which only a class library like OpenJDK's has, and only its internals reach. */
    private static final class Slots {
        private static Object access;
        private static Method register;

        /** Looks for the way to them, and says whether it is there and open. */
        static boolean find() {
            for (String internals : new String[] {"jdk.internal.access", "jdk.internal.misc", "sun.misc"}) {
                try {
                    Method getter = Class.forName(internals + ".SharedSecrets").getMethod("getJavaLangAccess");
                    access = getter.invoke(null);
                    register = getter.getReturnType()
                            .getMethod("registerShutdownHook", int.class, boolean.class, Runnable.class);
                    return access != null;
                } catch (ReflectiveOperationException e) {
                    continue; // Each version has it in one of these packages.
                }
            }
            return false;
        }

        static void claim(int slot, boolean late, Runnable routine) throws ReflectiveOperationException {
            register.invoke(access, slot, late, routine);
        }
    }

    private static void setHandler(String target, Handler handler) {
        if (target.equals("default")) {
            Thread.setDefaultUncaughtExceptionHandler(handler);
        } else if (GROUPS.containsKey(target)) {
            GROUPS.get(target).handler = handler;
        } else {
            THREADS.get(target).setUncaughtExceptionHandler(handler);
        }
    }

    private static final class Handler implements Thread.UncaughtExceptionHandler {
        private final String routine;

        Handler(String routine) {
            this.routine = routine;
        }

        @Override
        public void uncaughtException(Thread thread, Throwable thrown) {
            new Actor(routine + "@" + thread.getName(), routine).run();
        }
    }

    private static final class Group extends ThreadGroup {
        volatile Handler handler;

        Group(ThreadGroup parent, String name) {
            super(parent, name);
        }

        @Override
        public void uncaughtException(Thread thread, Throwable thrown) {
            Steps.findHandler();
            Handler own = handler;
            if (own == null) {
                super.uncaughtException(thread, thrown);
            } else {
                own.uncaughtException(thread, thrown);
            }
        }
    }

    private static final class Finalizable {
        static final List<Finalizable> REACHABLE = Collections.synchronizedList(new ArrayList<Finalizable>());
        private final Actor routine;

        Finalizable(Actor routine) {
            this.routine = routine;
        }

        @Override
        protected void finalize() {
            routine.run();
        }
    }

    private static final class Policy extends SecurityManager {
        private static final Set<String> DENIED = Collections.synchronizedSet(new HashSet<String>());

        static synchronized void deny(String what) {
            DENIED.add(what);
            if (System.getSecurityManager() == null) {
                System.setSecurityManager(new Policy());
            }
        }

        @Override
        public void checkExit(int status) {
            if (DENIED.contains("exit") && Thread.currentThread() != gates) {
                throw new SecurityException("deny exit");
            }
        }

        @Override
        public void checkPermission(Permission permission) {
            if (permission.getName().equals("shutdownHooks") && DENIED.contains("hooks")) {
                throw new SecurityException("deny hooks");
            }
        }

        @Override
        public void checkPermission(Permission permission, Object context) {
            checkPermission(permission);
        }
    }

    /** Tells the harness where a thread is, and reads the answers that let threads go on. */
    private static final class Gates extends Thread {
        private final ConcurrentHashMap<String, Semaphore> turns = new ConcurrentHashMap<>();
        private final FileOutputStream at;
        private final BufferedReader go;

        Gates(String folder) throws IOException {
            super("curfew gates");
            setDaemon(true);
            // Under `finalizers-on-exit`, the streams' own finalizers would close them while gates are still to come.
            at = new FileOutputStream(folder + "/at") {
                @Override
                protected void finalize() {}
            };
            FileInputStream answers = new FileInputStream(folder + "/go") {
                @Override
                protected void finalize() {}
            };
            go = new BufferedReader(new InputStreamReader(answers, StandardCharsets.UTF_8));
        }

        void pass(String place) {
            turns.putIfAbsent(place, new Semaphore(0));
            try {
                at.write((place + "\n").getBytes(StandardCharsets.UTF_8));
            } catch (IOException e) {
                e.printStackTrace(); // The harness has died, which `run` is about to see.
            }
            turns.get(place).acquireUninterruptibly();
        }

        @Override
        public void run() {
            try {
                for (String place = go.readLine(); place != null; place = go.readLine()) {
                    // An empty line only brings this thread out of native code, for which an exit waits.
                    if (!place.isEmpty()) {
                        turns.get(place).release();
                    }
                }
                throw new IOException("the harness has died");
            } catch (IOException e) {
                fault(e);
            }
        }
    }

    /** Has another process send the signal: Java's own raise reaches neither QUIT nor KILL. */
    private static final class Sender extends Thread {
        private final String signal;

        Sender(String signal) {
            this.signal = signal;
            setDaemon(true);
        }

        @Override
        public void run() {
            delays.pause();
            try {
                shell("kill -s " + signal + " " + pid);
            } catch (IOException | RuntimeException e) {
                fault(e);
            }
        }
    }

    /** Seeded pauses between steps: many short ones, and at most two that outlast a JVM's exit path. */
    private static final class Delays {
        private static final int[] SHORT_MICROS = {0, 300, 4_000};
        private static final int[] LONG_MICROS = {0, 30_000, 200_000, 200_000};

        private final AtomicInteger longLeft = new AtomicInteger(2);
        private final Random random;
        private final int shortMicros;
        private final int longMicros;
        private final int operations;

        Delays(String seed, int operations) {
            // Random's first draws differ little between neighbouring seeds unless these are spread.
            random = new Random(seed == null ? 0 : Long.parseLong(seed) * 0x9E3779B97F4A7C15L);
            shortMicros = seed == null ? 0 : SHORT_MICROS[random.nextInt(SHORT_MICROS.length)];
            longMicros = seed == null ? 0 : LONG_MICROS[random.nextInt(LONG_MICROS.length)];
            this.operations = operations;
        }

        void pause() {
            if (longMicros > 0 && random.nextInt(operations + 1) == 0 && longLeft.getAndDecrement() > 0) {
                sleepMicros(longMicros / 2 + random.nextInt(longMicros / 2));
            } else if (shortMicros > 0 && random.nextBoolean()) {
                sleepMicros(random.nextInt(shortMicros));
            }
        }

        /** Hooks start in the order of their identity hashes, which are the same in every run. */
        void disturbHashes(List<Thread> threads) {
            for (Thread thread : threads) {
                for (int skip = random.nextInt(64); skip > 0; skip--) {
                    System.identityHashCode(new Object());
                }
                System.identityHashCode(thread);
            }
        }
    }
}
