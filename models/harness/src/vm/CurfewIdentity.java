/** Says which VM runs it. What {@code -version} prints differs from one VM to the next. */
public final class CurfewIdentity {
    private CurfewIdentity() {}

    /** Prints {@code NAME=VALUE} for each property. */
    public static void main(String[] args) {
        for (String name : new String[] {"java.version", "java.vm.name", "java.vm.version"}) {
            System.out.println(name + "=" + System.getProperty(name, "unknown"));
        }
    }
}
