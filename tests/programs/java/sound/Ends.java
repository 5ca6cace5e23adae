package sound;

import java.io.File;
import java.io.IOException;

/** Ends in the way that the argument names. Each must end as it does with no debugger. */
public class Ends {
    public static void main(String[] args) throws IOException {
        File file = new File("deleted");
        file.createNewFile();
        file.deleteOnExit();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            System.out.println("hook");
            if (args[0].equals("hook-halts")) {
                Runtime.getRuntime().halt(9);
            }
        }));
        System.out.println("Started");
        if (args[0].equals("throws")) {
            throw new IllegalStateException();
        } else if (args[0].equals("exits")) {
            System.exit(-212);
        } else if (args[0].equals("halts")) {
            Runtime.getRuntime().halt(7);
        }
    }
}
