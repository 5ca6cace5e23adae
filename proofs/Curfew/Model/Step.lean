import Curfew.Model.State

/-!
# The atomic steps of the `curfew` dialect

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

def Thread.call (me : Thread) (sc : Scenario) (role : Role) (routine : Nat) : Thread :=
  { me with pc := .run false, role, routine, code := sc.routine routine, written := 0, held := [] }

/-- Where a thread goes on leaving a block. -/
def Role.after : Role → Pc
  | .own | .handler => .dying
  | .sequence => .sequence
  | .finalizer => .nextFinalizer

/-- Leaving a block releases its monitors. -/
def World.release (w : World) (t : Tid) (held : List Nat) : World :=
  { w with locks := held.foldl (fun locks m => locks.erase (m, t)) w.locks }

/-- Whether the security check refuses an operation that has a step of its own after the check.
`exit` and `halt` go on at another `Pc` instead. -/
def Op.refused (w : World) : Op → Option Bool
  | .add .. | .remove _ => some w.denyHooks
  | .finalizersOnExit _ | .requestExit _ => some w.denyExit
  | _ => none

def Shared.begin (sh : Shared) (cause : Cause) : Shared :=
  { sh with phase := .hooks, status := cause.status }

/-- Any non-zero exit switches finalizers off, even one that goes on to stall. -/
def Shared.notice (sh : Shared) (cause : Cause) : Shared :=
  { sh with finalizeOnExit := sh.finalizeOnExit && !cause.nonzero
            signalled := sh.signalled || cause.isSignal }

/-- Start a hidden thread on the finalizers that are left, wait for it, then end with `status`. -/
def runFinalizers (sh : Shared) (me : Thread) (status : Int) (event : Event) : Move where
  shared := { sh with phase := .finalizers, nextHidden := sh.nextHidden + 1 }
  me := me.goto (.awaitFinalizers sh.nextHidden status)
  launch := some (.finalizer sh.nextHidden,
    { pc := .nextFinalizer, role := .finalizer, starved := me.starved })
  event

def State.nonDaemonAlive (s : State) (sc : Scenario) : Tid → Bool
  | .named i => (s.thread (.named i)).alive && !(sc.thread (s.thread (.named i)).origin).daemon
  | _ => false

variable (sc : Scenario) (s : State) (t : Tid) (me : Thread)

/-- Operation `op`, past its security check. It has been taken off `me.code`. -/
def perform (op : Op) : List Move :=
  let sh := s.shared
  let w := sh.world
  let reply (result : Result) : Move := { shared := sh, me := me.goto (.write result) }
  let ok (shared : Shared) : Move := { reply .ok with shared }
  let start (u origin : Nat) : List Move :=
    if (s.thread (.named u)).pc ≠ .unstarted then [reply .alreadyStarted]
    else if me.starved then [reply .noThread]
    else [{ reply .ok with
      launch := some (.named u, { s.thread (.named u) with pc := .run false, origin })
      event := .started u false }]
  let helper (shared : Shared) (pc : Pc) (role : Role) (event : Event) : List Move :=
    [{ ok { shared with nextHidden := sh.nextHidden + 1 } with
      launch := some (.helper sh.nextHidden, { pc, role, starved := me.starved }), event }]
  match op with
  | .add h stage =>
    if sh.phase ≠ .running then [reply .inProgress]
    else if (s.thread (.named h)).alive then [reply .running]
    else if sh.hooks.any (·.1 = h) then [reply .duplicate]
    else [{ ok { sh with hooks := (h, stage) :: sh.hooks } with event := .added h stage }]
  | .remove h =>
    if sh.phase ≠ .running then [reply .inProgress]
    else if sh.hooks.any (·.1 = h) then
      [{ reply (.bool true) with
        shared := { sh with hooks := sh.hooks.filter (·.1 ≠ h) }, event := .removed h }]
    else [reply (.bool false)]
  | .start u => start u u
  | .spawn u => start u me.origin
  | .join u => if (s.thread (.named u)).alive then [⟨sh, me.goto (.joining u), none, .silent⟩]
    else [reply .ok]
  | .interrupt u => [ok { sh with interrupted := sh.interrupted.insert (.named u) }]
  | .alive u => [reply (.bool (s.thread (.named u)).alive)]
  | .exit n =>
    if w.denyExit then [reply .denied] else [⟨sh, me.goto (.enter (.exit n)), none, .silent⟩]
  | .processExit n => [⟨sh, me.goto (.enter (.processExit n)), none, .silent⟩]
  | .halt n =>
    if w.denyExit then [reply .denied]
    else [⟨sh, me.goto (.finish (.of n)), none, .overrode (.of n)⟩]
  | .requestExit n =>
    if sh.phase ≠ .running then [reply .ok]
    else if me.starved then [reply .noThread]
    else helper ((sh.notice (.request n)).begin (.request n)) .sequence .sequence
      (.began (.helper sh.nextHidden) (.request n))
  | .signal .hup => helper sh (.enter (.signal 1)) .own .silent
  | .signal .int => helper sh (.enter (.signal 2)) .own .silent
  | .signal .term => helper sh (.enter (.signal 15)) .own .silent
  | .signal .kill => helper sh (.finish .killed) .own (.overrode .killed)
  | .signal .quit | .mark => [reply .ok]
  | .throw =>
    let w := w.release t me.held
    let me := { me with code := [], held := [] }
    match me.role, t with
    | .own, .named i =>
      let levels := .thread i :: (sc.thread me.origin).groups.map .group ++ [.default]
      [{ shared := { sh with world := { w with mainThrew := w.mainThrew || i = 0 } }
         me := me.goto (.findHandler levels) }]
    | _, _ => [{ shared := { sh with world := w }, me := me.goto me.role.after }]
  | .set f => [ok { sh with world := { w with flags := w.flags.insert f } }]
  | .await f => if f ∈ w.flags then [reply .ok] else []
  | .get f => [reply (.bool (f ∈ w.flags))]
  | .lock m =>
    if w.locks.any fun (n, owner) => n = m && owner ≠ t then []
    else [{ shared := { sh with world := { w with locks := (m, t) :: w.locks } }
            me := { me with pc := .write .ok, held := m :: me.held } }]
  | .unlock m =>
    [{ shared := { sh with world := w.release t [m] }
       me := { me with pc := .write .ok, held := me.held.erase m } }]
  | .slot n routine late =>
    if n = 1 ∨ n = 2 ∨ sh.slots.any (·.1 = n) then [reply .taken]
    else if sh.phase = .running ∨ late ∧ sh.nextSlot - 1 < n then
      [ok { sh with slots := (n, routine) :: sh.slots }]
    else [reply .inProgress]
  | .deleteOnExit f =>
    if sh.filesClosed then [reply .inProgress] else [ok { sh with files := sh.files.insert f }]
  | .exists f => [reply (.bool (f ∉ w.deleted))]
  | .handler scope r => [ok { sh with world := { w with handlers := (scope, r) :: w.handlers } }]
  | .finalizer r =>
    [ok { sh with finalizers := (sh.nextObject, r) :: sh.finalizers
                  nextObject := sh.nextObject + 1 }]
  | .finalizersOnExit on => [ok { sh with finalizeOnExit := on }]
  | .denyExit => [ok { sh with world := { w with denyExit := true } }]
  | .denyHooks => [ok { sh with world := { w with denyHooks := true } }]
  | .awaitShutdown => if sh.phase ≠ .running then [reply .ok] else []
  | .shuttingDown => [reply (.bool (sh.phase ≠ .running))]
  | .starve => [{ shared := sh, me := { me with pc := .write .ok, starved := true } }]

/-- The entry step of an exit, a signal or the natural end. -/
def enter (cause : Cause) : Move :=
  let sh := s.shared.notice cause
  let overrode := Event.overrode (.of cause.status)
  let halt : Move := ⟨sh, me.goto (.finish (.of cause.status)), none, overrode⟩
  if sc.secondSignalHalts ∧ cause.isSignal ∧ s.shared.signalled then halt
  else if s.shared.phase = .running then
    ⟨sh.begin cause, { me with pc := .sequence, role := .sequence }, none, .began t cause⟩
  else if me.role = .sequence then
    ⟨{ sh with status := cause.status }, me.goto .sequence, none, overrode⟩
  else if cause.isNatural then ⟨sh, me.goto .dead, none, .silent⟩
  else if s.shared.phase = .finalizers ∧ cause.nonzero then halt
  else if me.role = .finalizer then runFinalizers sh me cause.status overrode
  else ⟨sh, me.goto .stalled, none, .silent⟩

/-- A step of the thread that runs the sequence, outside a slot routine. -/
def sequence : List Move :=
  let sh := s.shared
  let next (work : Work) : Move := { shared := { sh with work }, me }
  match sh.work with
  | .idle =>
    if sh.nextSlot < 10 then
      let n := sh.nextSlot
      let reach (work : Work) (me : Thread) : List Move :=
        [⟨{ sh with nextSlot := n + 1, work }, me, none, .slot t n⟩]
      if n = 1 then reach (.hooks [] []) me
      else if n = 2 then reach .takeFiles me
      else match sh.slots.lookup n with
        | some routine => reach .idle (me.call sc .sequence routine)
        | none => reach .idle me
    else if sh.finalizeOnExit then [runFinalizers sh me sh.status .silent]
    else [⟨sh, me.goto (.finish (.of sh.status)), none, .silent⟩]
  -- Slot 1: take the lowest stage, start its hooks in any order, join them in that order, repeat.
  | .hooks [] [] =>
    match (sh.hooks.map (·.2)).min? with
    | none => [next .idle]
    | some stage =>
      [{ me, shared := { sh with
          hooks := sh.hooks.filter (·.2 ≠ stage)
          work := .hooks ((sh.hooks.filter (·.2 = stage)).map (·.1)) [] } }]
  | .hooks [] (h :: toJoin) =>
    if (s.thread (.named h)).alive then [next (.awaitHook h toJoin)] else [next (.hooks [] toJoin)]
  | .hooks toStart toJoin =>
    toStart.map fun h =>
      let hook := s.thread (.named h)
      let toStart := toStart.erase h
      let toJoin := toJoin ++ [h]
      if hook.pc ≠ .unstarted then next (.hooks toStart toJoin)
      else { next (if me.starved then .host h toStart toJoin else .hooks toStart toJoin) with
        launch := some (.named h, { hook with pc := .run false, starved := me.starved })
        event := .started h true }
  | .host h toStart toJoin =>
    if (s.thread (.named h)).alive then [] else [next (.hooks toStart toJoin)]
  | .awaitHook h toJoin =>
    (if (s.thread (.named h)).alive then [] else [next (.hooks [] toJoin)]) ++
    (if t ∈ sh.interrupted then
      [{ me, shared := { sh with
          interrupted := sh.interrupted.erase t, work := .hooks [] (h :: toJoin) } }]
    else [])
  -- Slot 2.
  | .takeFiles =>
    [{ me, shared := { sh with filesClosed := true, files := [], work := .delete sh.files } }]
  | .delete [] => [next .idle]
  | .delete (f :: files) =>
    [{ me, shared := { sh with
        world := { sh.world with deleted := f :: sh.world.deleted }, work := .delete files } }]

/-- Every move of thread `t`, whose state is `me`. -/
def moves : List Move :=
  let sh := s.shared
  let goto (pc : Pc) : List Move := [{ shared := sh, me := me.goto pc }]
  match me.pc with
  | .unstarted | .dead | .stalled => []
  | .run checked =>
    match me.code with
    | [] => [{ shared := { sh with world := sh.world.release t me.held }
               me := { me with pc := me.role.after, held := [] } }]
    | op :: code =>
      match checked, op.refused sh.world with
      | false, some true => [{ shared := sh, me := { me with pc := .write .denied, code } }]
      | false, some false => goto (.run true)
      | _, _ => perform sc s t { me with code } op
  | .joining u =>
    (if (s.thread (.named u)).alive then [] else goto (.write .ok)) ++
    (if t ∈ sh.interrupted then
      [{ shared := { sh with interrupted := sh.interrupted.erase t }
         me := me.goto (.write .interrupted) }]
    else [])
  | .write result =>
    [{ shared := sh, me := { me with pc := .run false, written := me.written + 1 }
       event := .line t me.role me.routine (me.written + 1) result }]
  | .findHandler [] => goto .dying
  | .findHandler (level :: levels) =>
    match sh.world.handlers.lookup level with
    | some routine => [{ shared := sh, me := me.call sc .handler routine }]
    | none => goto (.findHandler levels)
  | .dying => goto .dead
  | .watch =>
    if s.threads.any fun (u, _) => s.nonDaemonAlive sc u then []
    else [{ shared := sh, me := { me with
      pc := .enter (.natural sh.world.mainThrew), starved := (s.thread (.named 0)).starved } }]
  | .deadline status =>
    if sh.phase = .running then []
    else [⟨{ sh with ended := some (.of status) }, me, none, .overrode (.of status)⟩]
  | .enter cause => [enter sc s t me cause]
  | .sequence => sequence sc s t me
  | .nextFinalizer =>
    match sh.finalizers with
    | [] => goto .dead
    | (object, routine) :: finalizers =>
      [⟨{ sh with finalizers }, me.call sc .finalizer routine, none, .finalized object⟩]
  | .awaitFinalizers k status =>
    if (s.thread (.finalizer k)).alive then [] else goto (.finish (.of status))
  | .finish e => [{ shared := { sh with ended := some e }, me }]

end Curfew
