/-! # The dialects, each as its differences from a neighbour -/
namespace Curfew

/-- The switches of docs/spec.md. A theorem names those that it needs, and holds for any setting of
the others. -/
structure Dialect where
  (joinRetried earlyInterruptKept startedHookAborts shortCut securityManager finalizers entryBegins
    entryCloses reservedSlots firstCauseWins uncaughtKills bareNaturalEnd signalsKill
    startedHookThrows finishedHookRefused : Bool := false)

namespace Dialect

def jdk8u112 : Dialect :=
  { startedHookAborts := true, shortCut := true, securityManager := true, finalizers := true
    entryBegins := true }

def jdk8u192 : Dialect := { jdk8u112 with joinRetried := true }

def jdk11 : Dialect := { jdk8u192 with finalizers := false, entryBegins := false }

def jdk17 : Dialect := { jdk11 with earlyInterruptKept := true }

def jdk21 : Dialect := { jdk17 with startedHookAborts := false, shortCut := false }

def jdk25 : Dialect := { jdk21 with securityManager := false }

def curfew : Dialect :=
  { jdk25 with
    securityManager := true, finalizers := true, entryBegins := true, entryCloses := true
    reservedSlots := true, firstCauseWins := true }

def android : Dialect :=
  { jdk21 with
    uncaughtKills := true, bareNaturalEnd := true, signalsKill := true, startedHookThrows := true
    finishedHookRefused := true, joinRetried := false, earlyInterruptKept := false }

def all : List (String × Dialect) :=
  [("curfew", curfew), ("jdk8u112", jdk8u112), ("jdk8u192", jdk8u192), ("jdk11", jdk11),
    ("jdk17", jdk17), ("jdk21", jdk21), ("jdk25", jdk25), ("android", android)]

end Curfew.Dialect
