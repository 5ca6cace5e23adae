package sound;

import java.math.BigInteger;
import java.security.Provider;
import java.security.SecureRandom;
import java.security.Security;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;

/** Prints a line of random bytes from each kind of SecureRandom, and from UUID. */
public class Secrets {
    public static void main(String[] args) throws Exception {
        Map<String, Object> secrets = new TreeMap<>();
        secrets.put("UUID", UUID.randomUUID());
        secrets.put("seed", new BigInteger(SecureRandom.getSeed(16)));
        Provider provider = Security.getProvider("SUN");
        for (String name : new String[] {"NativePRNG", "NativePRNGBlocking", "SHA1PRNG", "DRBG"}) {
            if (provider.getService("SecureRandom", name) != null) {
                secrets.put(name, SecureRandom.getInstance(name).nextLong());
            }
        }
        System.out.println("Started");
        secrets.forEach((name, secret) -> System.out.println("drawn " + name + " " + secret));
    }
}
