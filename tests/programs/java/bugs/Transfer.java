package bugs;

/** The hook adds up two plain fields, so only the points of the user's own code show a wrong sum. */
public class Transfer {
    static int here = 100;
    static int there;

    public static void main(String[] args) throws InterruptedException {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("sum " + (here + there))));
        System.out.println("Started");
        here--;
        there++;
        Thread.sleep(Long.MAX_VALUE);
    }
}
