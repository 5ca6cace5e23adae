import Curfew.Model.Scenario

/-! # States, and the events that steps give off -/
namespace Curfew

inductive Tid
  | named (i : Nat)
  -- The rest are hidden from the scenario, and never hold up the natural end.
  | naturalEnd | deadline
  /-- The thread of a signal or of a `request-exit`. -/
  | helper (k : Nat)
  | finalizer (k : Nat)
  deriving DecidableEq

/-- Why a thread enters shutdown. -/
inductive Cause
  | natural (mainThrew : Bool) | exit (n : Int) | processExit (n : Int) | request (n : Int)
  | signal (number : Nat)
  deriving DecidableEq

def Cause.status : Cause → Int
  | .natural mainThrew => if mainThrew then 1 else 0
  | .exit n | .processExit n | .request n => n
  | .signal number => 128 + number

/-- Whether the finalizer logic sees a non-zero exit. -/
def Cause.nonzero : Cause → Bool
  | .natural _ | .processExit _ => false
  | .exit n | .request n => n != 0
  | .signal _ => true

def Cause.isSignal : Cause → Bool | .signal _ => true | _ => false

def Cause.isNatural : Cause → Bool | .natural _ => true | _ => false

inductive End | exit (status : Nat) | killed
  deriving DecidableEq

/-- A status is cut to its low 8 bits. -/
def End.of (status : Int) : End := .exit (status % 256).toNat

inductive Result
  | ok | bool (b : Bool) | inProgress | running | duplicate | denied | alreadyStarted
  | interrupted | taken | noThread
  deriving DecidableEq

/-- A thread's next step. -/
inductive Pc
  | unstarted
  /-- Do the first operation of `code`, or leave the block if there is none. -/
  | run (checked : Bool)
  | joining (target : Nat)
  | write (result : Result)
  | findHandler (levels : List Scope)
  | dying
  | dead
  /-- The natural end, waiting until no non-daemon thread is alive. -/
  | watch
  | deadline (status : Int)
  | enter (cause : Cause)
  | stalled
  | sequence
  | nextFinalizer
  | awaitFinalizers (k : Nat) (status : Int)
  | finish (e : End)
  deriving DecidableEq

/-- What a thread runs code for, which decides where it goes on leaving the block. An exit never
returns, so no thread needs a stack. -/
inductive Role | own | handler | sequence | finalizer
  deriving DecidableEq

structure Thread where
  pc : Pc := .dead
  role : Role := .own
  /-- The operations left in the current block. -/
  code : List Op := []
  /-- The current block, unless `role` is `own`. -/
  routine : Nat := 0
  /-- How many lines the current block has written. -/
  written : Nat := 0
  /-- The monitors that the current block holds. -/
  held : List Nat := []
  /-- The declaration that gives the thread its daemon status and group. -/
  origin : Nat := 0
  starved : Bool := false
  deriving DecidableEq

def Thread.alive (th : Thread) : Bool := th.pc != .unstarted && th.pc != .dead

inductive Phase | running | hooks | finalizers
  deriving DecidableEq

/-- What the sequence has left to do in slot 1 or slot 2. -/
inductive Work
  | idle
  | hooks (toStart toJoin : List Nat)
  /-- A starved sequence waits for the hook that it has just started. -/
  | host (hook : Nat) (toStart toJoin : List Nat)
  | awaitHook (hook : Nat) (toJoin : List Nat)
  | takeFiles
  | delete (files : List Nat)
  deriving DecidableEq

/-- The scenario's own variables. -/
structure World where
  flags : List Nat := []
  /-- Each monitor with its owner, once for each time that it was entered. -/
  locks : List (Nat × Tid) := []
  /-- Newest first. -/
  handlers : List (Scope × Nat) := []
  deleted : List Nat := []
  denyExit : Bool := false
  denyHooks : Bool := false
  mainThrew : Bool := false
  deriving DecidableEq

structure Shared where
  phase : Phase := .running
  status : Int := 0
  ended : Option End := none
  /-- The registry: each hook with its stage. -/
  hooks : List (Nat × Nat) := []
  /-- Each occupied slot with its routine. -/
  slots : List (Nat × Nat) := []
  /-- The current slot is `nextSlot - 1`, which is 0 before the first. -/
  nextSlot : Nat := 0
  work : Work := .idle
  /-- Newest first. -/
  files : List Nat := []
  filesClosed : Bool := false
  /-- Each object not yet finalized with its routine, newest first. -/
  finalizers : List (Nat × Nat) := []
  finalizeOnExit : Bool := false
  signalled : Bool := false
  interrupted : List Tid := []
  /-- The numbers of the next hidden thread and of the next object with a finalizer. -/
  nextHidden : Nat := 0
  nextObject : Nat := 0
  world : World := {}
  deriving DecidableEq

abbrev Threads := List (Tid × Thread)

def Threads.get : Threads → Tid → Thread
  | [], _ => {}
  | (u, th) :: rest, t => if u = t then th else get rest t

def Threads.put : Threads → Tid → Thread → Threads
  | [], t, new => [(t, new)]
  | (u, th) :: rest, t, new => if u = t then (u, new) :: rest else (u, th) :: put rest t new

structure State where
  shared : Shared
  threads : Threads
  deriving DecidableEq

def State.thread (s : State) (t : Tid) : Thread := s.threads.get t

/-- Each step gives off one event. No step can read them: they exist for the theorems. -/
inductive Event
  | silent
  /-- A line of the trace. -/
  | line (t : Tid) (role : Role) (routine step : Nat) (result : Result)
  | added (hook stage : Nat)
  | removed (hook : Nat)
  | started (t : Nat) (byShutdown : Bool)
  | began (runner : Tid) (cause : Cause)
  | slot (runner : Tid) (n : Nat)
  | finalized (object : Nat)
  /-- The step asks for an end other than the first cause's. -/
  | overrode (e : End)
  deriving DecidableEq

end Curfew
