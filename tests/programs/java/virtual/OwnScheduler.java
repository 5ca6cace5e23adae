package virtual;

import java.lang.reflect.Constructor;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;

/** Gives virtual threads carriers of its own, which takes --add-opens java.base/java.lang=ALL-UNNAMED. */
public class OwnScheduler {
    public static void main(String[] args) throws Exception {
        Constructor<?> make = Thread.ofVirtual().getClass().getDeclaredConstructor(Executor.class);
        make.setAccessible(true);
        Thread.Builder builder = (Thread.Builder) make.newInstance(ForkJoinPool.commonPool());
        builder.start(() -> System.out.println("Started")).join();
    }
}
