import Curfew.Model.State

/-!
# The steps of a thread in a block

Each function lists the moves that one thread can make. An empty list means that it is blocked.
-/
namespace Curfew

/-- One atomic step: the new shared state, the moving thread's, and a thread that it starts. -/
structure Move where
  shared : Shared
  me : Thread
  launch : Option (Tid × Thread) := none
  event : Event := .silent

def Thread.goto (me : Thread) (pc : Pc) : Thread := { me with pc }

def Thread.reply (me : Thread) (result : Result) : Thread := me.goto (.write result false)

/-- Where a thread goes on leaving a block. -/
def Role.after : Role → Pc
  | .own | .handler | .hidden => .dying
  | .slot => .sequence
  | .finalizer => .nextFinalizer

def Op.supported (d : Dialect) : Op → Bool
  | .denyExit | .denyHooks => d.securityManager
  | .finalizersOnExit _ => d.finalizers
  | .requestExit _ => d.firstCauseWins
  | _ => true

/-- Whether the security check refuses an operation that has a step of its own after the check.
`exit` and `halt` go on at another `Pc` instead. -/
def Op.refused (w : World) : Op → Option Bool
  | .add .. | .remove _ | .limitStage _ => some w.denyHooks
  | .finalizersOnExit _ | .requestExit _ => some w.denyExit
  | _ => none

def Shared.occupied (sh : Shared) (n : Nat) : Bool :=
  n = 1 ∧ sh.hookRegistry.hasSlot ∨ n = 2 ∧ sh.fileRegistry.hasSlot ∨ sh.slots.any (·.1 = n)

/-- The answer to a request for slot `n`. -/
def Shared.claim (sh : Shared) (n : Nat) (late : Bool) : Result :=
  if sh.occupied n then .taken
  else if sh.begun = false ∨ late ∧ sh.done = false ∧ sh.nextSlot - 1 < n then .ok
  else .inProgress

def Registry.refusal (r : Registry) : Result := if r = .broken then .initFailed else .inProgress

def Shared.takesHooks (sh : Shared) (d : Dialect) : Bool :=
  sh.hookRegistry = .accepting ∧ ¬ (d.entryCloses ∧ sh.begun)

/-- Whether `add` answers `running` for this thread. -/
def Thread.countsAsRunning (th : Thread) (d : Dialect) : Bool :=
  th.alive ∨ d.finishedHookRefused ∧ th.pc = .dead

/-- Whether `monitor` is another thread's, as `me` sees it. -/
def State.locksOut (s : State) (me : Thread) (monitor : Nat) : Bool :=
  monitor ∉ me.monitors ∧ s.threads.any fun (u, _) => monitor ∈ (s.thread u).monitors

def Scenario.handlerLevels (sc : Scenario) (i : Nat) (me : Thread) : List Scope :=
  .thread i :: (sc.thread me.origin).groups.map .group ++ [.default]

variable (sc : Scenario) (s : State) (t : Tid) (me : Thread)

/-- Where the thread is once it has left its block, and released the block's monitors. -/
def afterBlock (threw : Bool) : Thread :=
  let me := { me with code := [], held := [] }
  match me.role, t with
  | .own, .named i =>
    if sc.keptMain ∧ i = 0 then me.goto (.enter (.processExit (if threw then 101 else 0)))
    else if threw then { me with pc := .findHandler (sc.handlerLevels i me), threw := true }
    else me.goto me.role.after
  | _, _ => me.goto me.role.after

/-- A step of leaving a block. Its monitors are released one at a time, innermost first, and the last
in the step that leaves it. -/
def leave (threw : Bool) : Move where
  shared := s.shared
  me :=
    if me.held.length < 2 then afterBlock sc t me threw
    else { me with held := me.held.tail, code := if threw then [.throw] else [] }

/-- Operation `op`, past its security check. It has been taken off `me.code`. -/
def perform (op : Op) : List Move :=
  let sh := s.shared
  let w := sh.world
  let goto (pc : Pc) : Move := { shared := sh, me := me.goto pc }
  let reply (result : Result) : Move := { shared := sh, me := me.reply result }
  let ok (shared : Shared) : Move := { shared, me := me.reply .ok }
  let blocks (timed : Bool) : List Move := if timed then [reply .timeout] else []
  let start (u origin : Nat) : List Move :=
    if (s.thread (.named u)).pc ≠ .unstarted then [reply .alreadyStarted]
    else if me.starved then [reply .noThread]
    else [{ reply .ok with
      launch := some (.named u, { s.thread (.named u) with pc := .run false, origin })
      event := .started u false }]
  let helper (shared : Shared) (pc : Pc) (event : Event) : List Move :=
    [{ ok { shared with nextHidden := sh.nextHidden + 1 } with
      launch := some (.helper sh.nextHidden, { pc, starved := me.starved }), event }]
  match op with
  | .add h stage =>
    if sh.takesHooks sc.dialect = false then [reply sh.hookRegistry.refusal]
    else if (s.thread (.named h)).countsAsRunning sc.dialect then [reply .running]
    else if sh.hooks.any (·.1 = h) then [reply .duplicate]
    else [{ ok { sh with hooks := (h, stage) :: sh.hooks } with event := .added h stage }]
  | .remove h =>
    if sh.takesHooks sc.dialect = false then [reply sh.hookRegistry.refusal]
    else if sh.hooks.any (·.1 = h) then
      [{ reply (.bool true) with
        shared := { sh with hooks := sh.hooks.filter (·.1 ≠ h) }, event := .removed h }]
    else [reply (.bool false)]
  | .limitStage n =>
    if sh.begun then [reply .inProgress]
    else [ok { sh with world := { w with limitedStages := w.limitedStages.insert n } }]
  | .start u => start u u
  | .spawn u => start u me.origin
  | .join u timed => if (s.thread (.named u)).alive then [goto (.joining u timed)] else [reply .ok]
  | .interrupt u =>
    if (s.thread (.named u)).pc = .unstarted ∧ sc.dialect.earlyInterruptKept = false then [reply .ok]
    else [ok { sh with interrupted := sh.interrupted.insert (.named u) }]
  | .alive u => [reply (.bool (s.thread (.named u)).alive)]
  | .exit n => if w.denyExit then [reply .denied] else [goto (.enter (.exit n))]
  | .processExit n => [goto (.enter (.processExit n))]
  | .halt n =>
    if w.denyExit then [reply .denied]
    else [{ goto (.finish (.of n)) with event := .overrode (.of n) }]
  | .requestExit n =>
    if sh.begun then [reply .ok]
    else if me.starved then [reply .noThread]
    else helper
      { sh with begun := true, runner := some (.helper sh.nextHidden), cause := .request n
                finalizeOnExit := sh.finalizeOnExit && n == 0 }
      .sequence (.began (.helper sh.nextHidden) (.request n))
  | .signal signal =>
    if signal = .quit then [reply .ok]
    else if signal = .kill ∨ sc.dialect.signalsKill then
      helper sh (.finish (.killed signal)) (.overrode (.killed signal))
    else helper sh (.enter (.signal signal.number)) .silent
  | .mark => [reply .ok]
  | .throw => [leave sc s t me true]
  | .stopIf result => if me.last = result then [leave sc s t me false] else [goto (.write .ok true)]
  | .set f => [ok { sh with world := { w with flags := w.flags.insert f } }]
  | .await f timed => if f ∈ w.flags then [reply .ok] else blocks timed
  | .get f => [reply (.bool (f ∈ w.flags))]
  | .lock m timed =>
    if s.locksOut me m then blocks timed
    else [{ shared := sh, me := { me.reply .ok with held := m :: me.held } }]
  | .unlock m => [{ shared := sh, me := { me.reply .ok with held := me.held.erase m } }]
  | .slot n routine late =>
    if sh.claim n late = .ok then [ok { sh with slots := (n, routine) :: sh.slots }]
    else [reply (sh.claim n late)]
  | .deleteOnExit f =>
    if sh.fileRegistry = .accepting then
      [{ ok { sh with files := sh.files.insert f } with event := .listed f }]
    else [reply sh.fileRegistry.refusal]
  | .exists f => [reply (.bool (f ∉ sh.absent))]
  | .create f => [ok { sh with absent := sh.absent.filter (· ≠ f) }]
  | .handler scope r => [ok { sh with world := { w with handlers := (scope, r) :: w.handlers } }]
  | .finalizer r =>
    [ok { sh with finalizers := (sh.nextObject, r) :: sh.finalizers
                  nextObject := sh.nextObject + 1 }]
  | .finalizersOnExit on => [ok { sh with finalizeOnExit := on }]
  | .denyExit => [ok { sh with world := { w with denyExit := true } }]
  | .denyHooks => [ok { sh with world := { w with denyHooks := true } }]
  | .awaitShutdown => if sh.begun then [reply .ok] else []
  | .shuttingDown => [reply (.bool sh.begun)]
  | .starve => [{ shared := sh, me := { me.reply .ok with starved := true } }]

def Op.usesHooks : Op → Bool | .add .. | .remove _ => true | _ => false

def Op.usesFiles : Op → Bool | .deleteOnExit _ => true | _ => false

/-- The next step of `op`, which `rest` follows: its security check, the claim of a slot by a registry
that it is the first to use, or its effect. -/
def attempt (checked : Bool) (op : Op) (rest : List Op) : List Move :=
  let sh := s.shared
  let refuse (result : Result) : List Move :=
    [{ shared := sh, me := { me.reply result with code := rest } }]
  let goOn (shared : Shared) (event : Event) : List Move :=
    [{ shared, me := me.goto (.run true), event }]
  if op.supported sc.dialect = false then refuse .unsupported
  else if checked = false ∧ op.refused sh.world = some true then refuse .denied
  else if checked = false ∧ op.refused sh.world = some false then goOn sh .silent
  else if op.usesHooks ∧ sh.hookRegistry = .unused then
    if sh.occupied 1 then goOn { sh with hookRegistry := .broken } .silent
    else if sh.begun then goOn { sh with hookRegistry := .tooLate } .silent
    else goOn { sh with hookRegistry := .accepting } .claimedSlotOne
  else if op.usesFiles ∧ sh.fileRegistry = .unused then
    if sh.claim 2 true = .ok then goOn { sh with fileRegistry := .accepting } .silent
    else goOn { sh with fileRegistry := .broken } .silent
  else perform sc s t { me with code := rest } op

end Curfew
