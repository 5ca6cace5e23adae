//! An executable reference spec of JVM-style shutdown: scenarios, rules, dialects and a trace judge.
