package refused;

/** The launcher, and no handler, gets the exception of a main class's initialiser. */
public class Uninitialised {
    static final int PORT = Integer.parseInt("eighty");

    public static void main(String[] args) {
        System.out.println("Started");
    }
}
