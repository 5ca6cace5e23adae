package virtual;

import java.util.Arrays;
import java.util.concurrent.FutureTask;

/** Runs another program's main method on a virtual thread. The arguments are its class and its own. */
public class OnVirtualThread {
    public static void main(String[] args) throws Exception {
        Object rest = Arrays.copyOfRange(args, 1, args.length);
        FutureTask<?> main = new FutureTask<>(
                () -> Class.forName(args[0]).getMethod("main", String[].class).invoke(null, rest));
        Thread.startVirtualThread(main);
        main.get();
    }
}
