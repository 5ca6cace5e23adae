package launchers;

import java.net.URL;
import java.net.URLClassLoader;
import java.util.jar.JarFile;

/** Runs its jar's Start-Class from the folder in which Spring Boot keeps an application. */
public class Nested {
    public static void main(String[] args) throws Exception {
        String path = System.getProperty("java.class.path");
        URL[] classes = {Nested.class.getResource("/BOOT-INF/classes/")};
        try (JarFile jar = new JarFile(path); URLClassLoader loader = new URLClassLoader(classes)) {
            String name = jar.getManifest().getMainAttributes().getValue("Start-Class");
            loader.loadClass(name).getMethod("main", String[].class).invoke(null, (Object) args);
        }
    }
}
