/-!
# Scenarios

The programs that the theorems range over. Threads, routines, groups, flags, monitors and files
are numbers, and thread 0 is `main`. Nothing limits a scenario's size, and it need not be well
formed: an undeclared thread counts as finished and an undeclared routine as empty.
-/
namespace Curfew

inductive Signal | hup | int | term | quit | kill
  deriving DecidableEq

/-- What an uncaught-exception handler is set for. -/
inductive Scope | thread (t : Nat) | group (g : Nat) | default
  deriving DecidableEq

/-- The operations of the scenario format. `sleep` is `mark`. -/
inductive Op
  | add (hook stage : Nat) | remove (hook : Nat)
  | start (t : Nat) | spawn (t : Nat) | join (t : Nat) | interrupt (t : Nat) | alive (t : Nat)
  | exit (status : Int) | halt (status : Int) | signal (s : Signal) | throw | mark
  | set (flag : Nat) | await (flag : Nat) | get (flag : Nat)
  | lock (monitor : Nat) | unlock (monitor : Nat)
  | slot (n routine : Nat) (late : Bool) | deleteOnExit (file : Nat) | exists (file : Nat)
  | handler (scope : Scope) (routine : Nat)
  | finalizer (routine : Nat) | finalizersOnExit (on : Bool) | denyExit | denyHooks
  | requestExit (status : Int) | processExit (status : Int)
  | awaitShutdown | shuttingDown | starve
  deriving DecidableEq

structure ThreadDecl where
  body : List Op := []
  daemon : Bool := false
  /-- The thread's group, then that group's parent, and so on. -/
  groups : List Nat := []

structure Scenario where
  threads : List ThreadDecl
  routines : List (List Op) := []
  deadline : Option Int := none
  secondSignalHalts : Bool := false

def Scenario.thread (sc : Scenario) (i : Nat) : ThreadDecl := sc.threads[i]?.getD {}

def Scenario.routine (sc : Scenario) (r : Nat) : List Op := sc.routines[r]?.getD []

end Curfew
