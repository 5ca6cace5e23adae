package sound;

import java.lang.reflect.Constructor;
import java.lang.reflect.Method;

/** Prints the order in which reflection lists the members of a class, which must stay uninitialised. */
public class Reflected {
    static class Bean {
        static {
            System.out.print("initialised ");
        }

        Bean(String name) {}

        Bean() {}

        Bean(int[] sizes, long limit) {}

        void zero() {}

        // The JVM already has this name, at a lower address than any new one.
        void run(int times) {}

        void about() {}

        void run() {}

        String name(String first, char last) {
            return first + last;
        }
    }

    public static void main(String[] args) {
        for (Constructor<?> constructor : Bean.class.getDeclaredConstructors()) {
            System.out.print(constructor.getParameterCount() + " ");
        }
        for (Method method : Bean.class.getDeclaredMethods()) {
            System.out.print(method.getName() + method.getParameterCount() + " ");
        }
        System.out.println("end");
    }
}
