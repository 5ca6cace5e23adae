//! Which Java classes are the JDK's own.

use std::sync::LazyLock;

/// How the names of the JDK's classes begin, from 8 to 25. It shares `javax` and `com.sun` with libraries
/// and servers, such as the servlet API, JNA and GlassFish, so its parts of those two are listed.
pub static JDK_PREFIXES: LazyLock<Vec<&str>> = LazyLock::new(|| PREFIXES.split(' ').collect());

const PREFIXES: &str = "java. jdk. sun. \
    javax.accessibility. javax.activation. javax.activity. javax.annotation. javax.crypto. javax.imageio. \
    javax.jws. javax.lang. javax.management. javax.naming. javax.net. javax.print. javax.rmi. javax.script. \
    javax.security. javax.smartcardio. javax.sound. javax.sql. javax.swing. javax.tools. javax.transaction. \
    javax.xml. \
    com.sun.accessibility. com.sun.activation. com.sun.awt. com.sun.beans. com.sun.codemodel.internal. \
    com.sun.corba. com.sun.crypto. com.sun.demo. com.sun.imageio. com.sun.istack.internal. com.sun.jarsigner. \
    com.sun.java. com.sun.java_cup. com.sun.javadoc. com.sun.jdi. com.sun.jmx. com.sun.jndi. \
    com.sun.management. com.sun.media.sound. com.sun.naming. com.sun.net. com.sun.nio. com.sun.org. \
    com.sun.proxy. com.sun.rmi. com.sun.rowset. com.sun.security. com.sun.source. com.sun.swing. \
    com.sun.tools. com.sun.tracing. com.sun.xml.internal.";
