package sound;

import java.util.Arrays;

/** Prints the code of each character of each argument, on one line. */
public class Arguments {
    public static void main(String[] args) {
        StringBuilder line = new StringBuilder("arguments");
        for (String argument : args) {
            line.append(Arrays.toString(argument.chars().toArray()));
        }
        System.out.println(line);
    }
}
