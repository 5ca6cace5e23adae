package virtual;

/** An exit holds a monitor while it joins the hooks. Before JDK 24, that pins the carrier that the hook needs. */
public class Quit {
    public static void main(String[] args) throws InterruptedException {
        Runtime.getRuntime().addShutdownHook(Thread.ofVirtual().unstarted(() -> System.out.println("goodbye")));
        System.out.println("Started");
        Thread.startVirtualThread(() -> System.exit(0)).join();
    }
}
