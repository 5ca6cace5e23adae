/** Two threads that want one monitor. The tests name its lines. */
public class Pair {
    static volatile int count;

    static void add() {
        synchronized (Pair.class) {
            count++;
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Thread other = new Thread(Pair::add, "other");
        other.start();
        add();
        other.join();
        System.exit(count);
    }
}
