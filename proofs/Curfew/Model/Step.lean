import Curfew.Model.Operations

/-! # The steps of shutdown, and every step of a thread -/
namespace Curfew

def Thread.call (me : Thread) (sc : Scenario) (role : Role) (routine : Nat) : Thread :=
  { me with pc := .run false, role, routine, code := sc.routine routine, written := 0, held := [] }

/-- Any non-zero exit switches finalizers off, even one that goes on to stall. -/
def Shared.notice (sh : Shared) (cause : Cause) : Shared :=
  { sh with finalizeOnExit := sh.finalizeOnExit && !cause.nonzero
            signalled := sh.signalled || cause.isSignal }

/-- Start a hidden thread on the finalizers that are left, wait for it, then conclude. -/
def runFinalizers (sh : Shared) (me : Thread) (cause : Cause) (event : Event) : Move where
  shared := { sh with finalizing := true, nextHidden := sh.nextHidden + 1 }
  me := me.goto (.awaitFinalizers sh.nextHidden cause)
  launch := some (.finalizer sh.nextHidden,
    { pc := .nextFinalizer, role := .finalizer, starved := me.starved })
  event

def State.nonDaemonAlive (s : State) (sc : Scenario) : Tid → Bool
  | .named i => (s.thread (.named i)).alive && !(sc.thread (s.thread (.named i)).origin).daemon
  | _ => false

/-- Whether Android's `exit` would go back to its caller, once it meets a hook started by hand. -/
def Dialect.exitCanFail (d : Dialect) (role : Role) (cause : Cause) : Bool :=
  d.startedHookThrows ∧ d.firstCauseWins = false ∧ cause.isExit ∧ role ≠ .slot

def Scenario.failureEnd (sc : Scenario) : End := .of (sc.hookFailureStatus.getD 1)

/-- How the sequence ends the process. -/
def Scenario.ending (sc : Scenario) (failed : Bool) (cause : Cause) : End :=
  if failed then sc.failureEnd else .of cause.status

variable (sc : Scenario) (s : State) (t : Tid) (me : Thread)

/-- The entry step of an exit, a signal or the natural end. -/
def enter (cause : Cause) : Move :=
  let sh := s.shared.notice cause
  let overrode := Event.overrode (.of cause.status)
  let halt : Move := ⟨sh, me.goto (.finish (.of cause.status)), none, overrode⟩
  if sc.secondSignalHalts ∧ cause.isSignal ∧ s.shared.signalled then halt
  else if sc.dialect.firstCauseWins then
    if s.shared.begun = false then
      ⟨{ sh with begun := true, runner := some t, cause }, me.goto .sequence, none, .began t cause⟩
    else if me.role = .slot then ⟨{ sh with cause }, me.goto .sequence, none, overrode⟩
    else if cause.isNatural then ⟨sh, me.goto .dead, none, .silent⟩
    else if s.shared.finalizing ∧ cause.nonzero then halt
    else if me.role = .finalizer then runFinalizers sh me cause overrode
    else ⟨sh, me.goto .stalled, none, .silent⟩
  else if s.shared.done ∧ cause.nonzero ∧ sc.dialect.shortCut then halt
  else if s.shared.done ∧ cause.isNatural = false ∧ sh.finalizeOnExit then
    runFinalizers sh me cause overrode
  else
    { shared := { sh with begun := sh.begun || sc.dialect.entryBegins }
      me := me.goto (.takeMonitor cause) }

/-- The sequence monitor is re-entrant, so an exit in a slot routine starts again from slot 0. -/
def takeMonitor (cause : Cause) : List Move :=
  let sh := s.shared
  let overrode := Event.overrode (.of cause.status)
  if sh.runner = some t then [⟨{ sh with cause, nextSlot := 0 }, me.goto .sequence, none, overrode⟩]
  else if sh.runner ≠ none then []
  else if sh.done = false then
    [⟨{ sh with runner := some t, cause }, me.goto .sequence, none, .began t cause⟩]
  else if sc.dialect.exitCanFail me.role cause then [{ shared := sh, me := me.reply .ok }]
  else [⟨{ sh with runner := some t }, me.goto (.conclude cause), none, overrode⟩]

/-- Slot 1 comes to hook `h`, which is one of `toStart`. -/
def startHook (toStart toJoin : List Nat) (h : Nat) : Move :=
  let sh := s.shared
  let hook := s.thread (.named h)
  let passed := Work.hooks (toStart.erase h) (toJoin ++ [h])
  let aborted := { sh with hooks := [], work := .idle }
  let gaveUp := Event.gaveUp .startedByHand (toStart ++ toJoin ++ sh.hooks.map (·.1))
  if hook.pc = .unstarted then
    { shared :=
        { sh with work := if me.starved then .host h (toStart.erase h) (toJoin ++ [h]) else passed }
      me
      launch := some (.named h, { hook with pc := .run false, starved := me.starved })
      event := .started h true }
  else if sc.dialect.exitCanFail me.role sh.cause then
    ⟨{ aborted with done := true, runner := none }, me.reply .alreadyStarted, none, gaveUp⟩
  else if sc.dialect.startedHookAborts then ⟨aborted, me, none, gaveUp⟩
  else { shared := { sh with work := passed }, me }

/-- The second step of slot 1's `join` of hook `h`. -/
def awaitHook (h : Nat) (toJoin : List Nat) : List Move :=
  let sh := s.shared
  let woken := { sh with interrupted := sh.interrupted.erase t }
  (if (s.thread (.named h)).alive then []
    else [{ shared := { sh with work := .hooks [] toJoin }, me }]) ++
  if t ∈ sh.interrupted then
    if sc.dialect.joinRetried then [{ shared := { woken with work := .hooks [] (h :: toJoin) }, me }]
    else [⟨{ woken with work := .hooks [] toJoin }, me, none, .gaveUp .interrupt [h]⟩]
  else if (s.thread (.named h)).alive ∧ sh.stage ∈ sh.world.limitedStages then
    [⟨{ sh with work := .hooks [] [], failed := true }, me, none, .gaveUp .stageLimit (h :: toJoin)⟩]
  else []

/-- A step of the thread that runs the sequence, outside a slot routine. -/
def sequence : List Move :=
  let sh := s.shared
  let next (work : Work) : Move := { shared := { sh with work }, me }
  match sh.work with
  | .idle =>
    if sh.nextSlot < 10 then
      let n := sh.nextSlot
      let reach (work : Work) (me : Thread) : List Move :=
        [⟨{ sh with begun := true, nextSlot := n + 1, work }, me, none, .slot t n⟩]
      if n = 1 ∧ sh.hookRegistry.hasSlot then reach (.hooks [] []) me
      else if n = 2 ∧ sh.fileRegistry.hasSlot then reach .takeFiles me
      else match sh.slots.lookup n with
        | some routine => reach .idle { me.call sc .slot routine with kept := me.monitors }
        | none => reach .idle me
    else if sh.finalizeOnExit then [runFinalizers { sh with done := true } me sh.cause .silent]
    else [{ shared := { sh with done := true }, me := me.goto (.conclude sh.cause) }]
  -- Slot 1: take the lowest stage, start its hooks in any order, join them in that order, repeat.
  | .hooks [] [] =>
    let sh := { sh with hookRegistry := .closed }
    match (sh.hooks.map (·.2)).min? with
    | none => [⟨{ sh with work := .idle }, me, none, .tookHooks⟩]
    | some stage =>
      [{ me, event := .tookHooks, shared := { sh with
          stage, hooks := sh.hooks.filter (·.2 ≠ stage)
          work := .hooks ((sh.hooks.filter (·.2 = stage)).map (·.1)) [] } }]
  | .hooks [] (h :: toJoin) =>
    if (s.thread (.named h)).alive then [next (.awaitHook h toJoin)] else [next (.hooks [] toJoin)]
  | .hooks toStart toJoin => toStart.map (startHook sc s me toStart toJoin)
  | .host h toStart toJoin =>
    if (s.thread (.named h)).alive then [] else [next (.hooks toStart toJoin)]
  | .awaitHook h toJoin => awaitHook sc s t me h toJoin
  -- Slot 2.
  | .takeFiles =>
    [{ me, shared := { sh with fileRegistry := .closed, files := [], work := .delete sh.files } }]
  | .delete [] => [next .idle]
  | .delete (f :: files) =>
    [⟨{ sh with absent := sh.absent.insert f, work := .delete files }, me, none, .deleted f⟩]

/-- A thread's last step. A hook fails if it threw and slot 1 is still to join it. -/
def die : Move :=
  match t with
  | .named h =>
    if me.threw ∧ sc.hookFailureStatus.isSome ∧ h ∈ s.shared.work.toJoin then
      ⟨{ s.shared with failed := true }, me.goto .dead, none, .hookFailed h⟩
    else { shared := s.shared, me := me.goto .dead }
  | _ => { shared := s.shared, me := me.goto .dead }

/-- Every move of thread `t`, whose state is `me`. -/
def moves : List Move :=
  let sh := s.shared
  let goto (pc : Pc) : List Move := [{ shared := sh, me := me.goto pc }]
  let endBy (e : End) : List Move := [⟨sh, me.goto (.finish e), none, .overrode e⟩]
  match me.pc with
  | .unstarted | .dead | .stalled => []
  | .run checked =>
    match me.code with
    | [] => [leave sc s t me false]
    | op :: rest => attempt sc s t me checked op rest
  | .joining u timed =>
    (if (s.thread (.named u)).alive then [] else goto (.write .ok false)) ++
    if t ∈ sh.interrupted then
      [{ shared := { sh with interrupted := sh.interrupted.erase t }, me := me.reply .interrupted }]
    else if timed ∧ (s.thread (.named u)).alive then goto (.write .timeout false)
    else []
  | .write result ofStopIf =>
    [{ shared := sh
       me := { me with pc := .run false, written := me.written + 1
                       last := if ofStopIf then me.last else result }
       event := .line t me.role me.routine (me.written + 1) result }]
  | .findHandler [] => if sc.dialect.uncaughtKills then endBy (.killed .kill) else goto .dying
  | .findHandler (level :: levels) =>
    match sh.world.handlers.lookup level with
    | some routine => [{ shared := sh, me := me.call sc .handler routine }]
    | none => goto (.findHandler levels)
  | .dying => [die sc s t me]
  | .watch =>
    let main := s.thread (.named 0)
    if s.threads.any fun (u, _) => s.nonDaemonAlive sc u then []
    else if sc.dialect.bareNaturalEnd then endBy (.of (Cause.natural main.threw).status)
    else [{ shared := sh, me := { me with pc := .enter (.natural main.threw), starved := main.starved } }]
  | .deadline status =>
    if sh.begun then [⟨{ sh with ended := some (.of status) }, me, none, .overrode (.of status)⟩]
    else []
  | .enter cause => [enter sc s t me cause]
  | .takeMonitor cause => takeMonitor sc s t me cause
  | .sequence => sequence sc s t me
  | .nextFinalizer =>
    match sh.finalizers with
    | [] => goto .dead
    | (object, routine) :: finalizers =>
      [⟨{ sh with finalizers }, me.call sc .finalizer routine, none, .finalized object⟩]
  | .awaitFinalizers k cause =>
    -- In the JDK an interrupt ends this wait, and is not consumed.
    if (s.thread (.finalizer k)).alive ∧ (t ∈ sh.interrupted → sc.dialect.firstCauseWins) then []
    else goto (.conclude cause)
  | .conclude cause =>
    let me := me.goto (.finish (sc.ending sh.failed cause))
    if cause.isNatural ∧ sc.dialect.firstCauseWins = false then
      [{ shared := { sh with runner := none }, me }]
    else [{ shared := sh, me }]
  | .finish e => [{ shared := { sh with ended := some e }, me }]

end Curfew
