package sound;

import java.util.stream.IntStream;

/** Prints identity hashes from threads that start while the JVM's compiler is at work. */
public class Identities {
    public static void main(String[] args) throws InterruptedException {
        StringBuffer lines = new StringBuffer();
        for (int i = 0; i < 4; i++) {
            IntStream.range(0, 3000).mapToObj(n -> String.format("%d", n)).distinct().count();
            Thread thread = new Thread(() -> {
                lines.append("drawn ").append(new Object().hashCode()).append(' ');
                lines.append(System.identityHashCode(new int[0])).append('\n');
            });
            thread.start();
            thread.join();
        }
        System.out.println("Started");
        System.out.print(lines);
    }
}
