import Curfew.Model.Vocabulary

/-! # The moves as a relation, coarse where no proof cares, so that invariants can case on it -/
namespace Curfew

/-- Nothing that was set, limited or denied is taken back. -/
def World.Grows (w w' : World) : Prop :=
  w.flags ⊆ w'.flags ∧ w.limitedStages ⊆ w'.limitedStages ∧ (w.denyExit → w'.denyExit) ∧
    (w.denyHooks → w'.denyHooks)

theorem World.Grows.refl {w : World} : w.Grows w := ⟨List.Subset.refl _, List.Subset.refl _, id, id⟩

/-- What an operation that has returned leaves behind, of flags and monitors. -/
def Op.Leaves (flags before after : List Nat) : Op → Prop
  | .set f => f ∈ flags ∧ after = before
  | .lock m timed => after = m :: before ∨ timed ∧ after = before
  | .unlock m => after = before.erase m
  | _ => after = before

inductive Does (sc : Scenario) (s : State) (t : Tid) (me : Thread) : Move → Prop
  | plain {b op code world slots absent on result k held starved} : me.pc = .run b →
    me.code = op :: code → op.Leaves world.flags me.held held → s.shared.world.Grows world →
    Does sc s t me ⟨{ s.shared with world, slots, absent, finalizeOnExit := on },
      { me with pc := .write result k, code, held, starved }, none, .silent⟩
  | check : me.pc = .run false → Does sc s t me ⟨s.shared, { me with pc := .run true }, none, .silent⟩
  | openHooks {b} : me.pc = .run b → s.shared.hookRegistry = .unused → s.shared.begun = false →
    Does sc s t me
      ⟨{ s.shared with hookRegistry := .accepting }, { me with pc := .run true }, none, .claimedSlotOne⟩
  | failHooks {b r} : me.pc = .run b → s.shared.hookRegistry = .unused → r = .broken ∨ r = .tooLate →
    Does sc s t me ⟨{ s.shared with hookRegistry := r }, { me with pc := .run true }, none, .silent⟩
  | claimFiles {b r} : me.pc = .run b → s.shared.fileRegistry = .unused →
    r = .broken ∨ r = .accepting ∧ (s.shared.begun = false ∨ s.shared.nextSlot < 3) →
    Does sc s t me ⟨{ s.shared with fileRegistry := r }, { me with pc := .run true }, none, .silent⟩
  | add {b h n code} : me.pc = .run b → me.code = .add h n :: code →
    s.shared.takesHooks sc.dialect → ¬ s.shared.hooks.any (·.1 = h) →
    Does sc s t me ⟨{ s.shared with hooks := (h, n) :: s.shared.hooks },
      { me with pc := .write .ok false, code }, none, .added h n⟩
  | remove {b h code} : me.pc = .run b → me.code = .remove h :: code →
    s.shared.takesHooks sc.dialect →
    Does sc s t me ⟨{ s.shared with hooks := s.shared.hooks.filter (·.1 ≠ h) },
      { me with pc := .write (.bool true) false, code }, none, .removed h⟩
  | start {b op u origin code} : me.pc = .run b → me.code = op :: code →
    op.Leaves s.shared.world.flags me.held me.held → (s.thread (.named u)).pc = .unstarted →
    Does sc s t me ⟨s.shared, { me with pc := .write .ok false, code },
      some (.named u, { s.thread (.named u) with pc := .run false, origin }), .started u false⟩
  | join {b u timed code} : me.pc = .run b → me.code = .join u timed :: code →
    Does sc s t me ⟨s.shared, { me with pc := .joining u timed, code }, none, .silent⟩
  | interrupt {b u code} : me.pc = .run b → me.code = .interrupt u :: code →
    Does sc s t me ⟨{ s.shared with interrupted := s.shared.interrupted.insert (.named u) },
      { me with pc := .write .ok false, code }, none, .silent⟩
  | exit {b op cause code} : me.pc = .run b → me.code = op :: code → op.exits →
    cause.isNatural = false →
    Does sc s t me ⟨s.shared, { me with pc := .enter cause, code }, none, .silent⟩
  | halt {b n code} : me.pc = .run b → me.code = .halt n :: code →
    Does sc s t me ⟨s.shared, { me with pc := .finish (.of n), code }, none, .overrode (.of n)⟩
  | request {b n code on starved} : me.pc = .run b → me.code = .requestExit n :: code →
    s.shared.begun = false → sc.dialect.firstCauseWins →
    Does sc s t me ⟨{ s.shared with
        begun := true, runner := some (.helper s.shared.nextHidden), cause := .request n
        finalizeOnExit := on, nextHidden := s.shared.nextHidden + 1 },
      { me with pc := .write .ok false, code },
      some (.helper s.shared.nextHidden, { pc := .sequence, starved }),
      .began (.helper s.shared.nextHidden) (.request n)⟩
  | signal {b signal n code starved} : me.pc = .run b → me.code = .signal signal :: code →
    Does sc s t me ⟨{ s.shared with nextHidden := s.shared.nextHidden + 1 },
      { me with pc := .write .ok false, code },
      some (.helper s.shared.nextHidden, { pc := .enter (.signal n), starved }), .silent⟩
  | kill {b signal code starved} : me.pc = .run b → me.code = .signal signal :: code →
    signal = .kill ∨ sc.dialect.signalsKill →
    Does sc s t me ⟨{ s.shared with nextHidden := s.shared.nextHidden + 1 },
      { me with pc := .write .ok false, code },
      some (.helper s.shared.nextHidden, { pc := .finish (.killed signal), starved }),
      .overrode (.killed signal)⟩
  | throw {b levels} : me.pc = .run b → me.role = .own →
    levels.length = (sc.thread me.origin).groups.length + 2 →
    Does sc s t me ⟨s.shared,
      { me with pc := .findHandler levels, code := [], held := [], threw := true }, none, .silent⟩
  | leave {b} : me.pc = .run b →
    Does sc s t me ⟨s.shared, { me with pc := me.role.after, code := [], held := [] }, none, .silent⟩
  | unwind {b code} : me.pc = .run b → me.held ≠ [] → code = [] ∨ code = [.throw] ∧ me.code ≠ [] →
    Does sc s t me ⟨s.shared, { me with held := me.held.tail, code }, none, .silent⟩
  | leaveMain {b n} : me.pc = .run b → me.role = .own → sc.keptMain → t = .named 0 →
    Does sc s t me
      ⟨s.shared, { me with pc := .enter (.processExit n), code := [], held := [] }, none, .silent⟩
  | deleteOnExit {b f code} : me.pc = .run b → me.code = .deleteOnExit f :: code →
    s.shared.fileRegistry = .accepting →
    Does sc s t me ⟨{ s.shared with files := s.shared.files.insert f },
      { me with pc := .write .ok false, code }, none, .listed f⟩
  | finalizer {b r code} : me.pc = .run b → me.code = .finalizer r :: code →
    Does sc s t me ⟨{ s.shared with
        finalizers := (s.shared.nextObject, r) :: s.shared.finalizers
        nextObject := s.shared.nextObject + 1 },
      { me with pc := .write .ok false, code }, none, .silent⟩
  | joined {u timed interrupted result} : me.pc = .joining u timed →
    interrupted.length ≤ s.shared.interrupted.length →
    Does sc s t me
      ⟨{ s.shared with interrupted }, { me with pc := .write result false }, none, .silent⟩
  | write {result k written last} : me.pc = .write result k →
    Does sc s t me ⟨s.shared, { me with pc := .run false, written, last }, none,
      .line t me.role me.routine written result⟩
  | noHandler : me.pc = .findHandler [] →
    Does sc s t me ⟨s.shared, { me with pc := .dying }, none, .silent⟩
  | nextLevel {level levels} : me.pc = .findHandler (level :: levels) →
    Does sc s t me ⟨s.shared, { me with pc := .findHandler levels }, none, .silent⟩
  | handle {levels routine} : me.pc = .findHandler levels →
    Does sc s t me ⟨s.shared, { me with
      pc := .run false, role := .handler, routine, code := sc.routine routine, written := 0
      held := [] }, none, .silent⟩
  | die : me.pc = .dying ∨ me.pc = .nextFinalizer →
    Does sc s t me ⟨s.shared, { me with pc := .dead }, none, .silent⟩
  | fail {h} : me.pc = .dying → h ∈ s.shared.work.toJoin →
    t = .named h ∧ me.threw ∧ sc.hookFailureStatus.isSome →
    Does sc s t me ⟨{ s.shared with failed := true }, { me with pc := .dead }, none, .hookFailed h⟩
  | watch {threw starved} : me.pc = .watch → (s.threads.any (s.nonDaemonAlive sc ·.1)) = false →
    Does sc s t me ⟨s.shared, { me with pc := .enter (.natural threw), starved }, none, .silent⟩
  | androidEnds {e} : me.pc = .watch ∨ me.pc = .findHandler [] → Overrides sc s.shared me e →
    Does sc s t me ⟨s.shared, { me with pc := .finish e }, none, .overrode e⟩
  | deadline {n} : me.pc = .deadline n → s.shared.begun →
    Does sc s t me ⟨{ s.shared with ended := some (.of n) }, me, none, .overrode (.of n)⟩
  | haltAtOnce {c on} : me.pc = .enter c → Overrides sc s.shared me (.of c.status) →
    Does sc s t me
      ⟨{ s.shared with finalizeOnExit := on, signalled := s.shared.signalled || c.isSignal },
      { me with pc := .finish (.of c.status) }, none, .overrode (.of c.status)⟩
  | begin {c on} : me.pc = .enter c → s.shared.begun = false → sc.dialect.firstCauseWins →
    Does sc s t me ⟨{ s.shared with
        begun := true, runner := some t, cause := c, finalizeOnExit := on
        signalled := s.shared.signalled || c.isSignal },
      { me with pc := .sequence }, none, .began t c⟩
  | exitInSlot {c on} : me.pc = .enter c → me.role = .slot →
    Does sc s t me ⟨{ s.shared with
        cause := c, finalizeOnExit := on, signalled := s.shared.signalled || c.isSignal },
      { me with pc := .sequence }, none, .overrode (.of c.status)⟩
  | lateFinalizers {c on} : me.pc = .enter c → c.isNatural = false →
    me.role = .finalizer ∨ s.shared.done ∧ sc.dialect.firstCauseWins = false →
    Does sc s t me ⟨{ s.shared with
        finalizing := true, finalizeOnExit := on, signalled := s.shared.signalled || c.isSignal
        nextHidden := s.shared.nextHidden + 1 },
      { me with pc := .awaitFinalizers s.shared.nextHidden c },
      some (.finalizer s.shared.nextHidden,
        { pc := .nextFinalizer, role := .finalizer, starved := me.starved }),
      .overrode (.of c.status)⟩
  | lose {c pc on} : me.pc = .enter c → me.role ≠ .slot → sc.dialect.firstCauseWins →
    s.shared.begun → pc = .dead ∧ c.isNatural ∨ pc = .stalled →
    Does sc s t me
      ⟨{ s.shared with finalizeOnExit := on, signalled := s.shared.signalled || c.isSignal },
      { me with pc }, none, .silent⟩
  | queue {c on} : me.pc = .enter c → sc.dialect.firstCauseWins = false →
    Does sc s t me ⟨{ s.shared with
        begun := s.shared.begun || sc.dialect.entryBegins, finalizeOnExit := on
        signalled := s.shared.signalled || c.isSignal },
      { me with pc := .takeMonitor c }, none, .silent⟩
  | restart {c} : me.pc = .takeMonitor c → s.shared.runner = some t →
    Does sc s t me ⟨{ s.shared with cause := c, nextSlot := 0 }, { me with pc := .sequence }, none,
      .overrode (.of c.status)⟩
  | takeFirst {c} : me.pc = .takeMonitor c → s.shared.runner = none → s.shared.done = false →
    Does sc s t me
      ⟨{ s.shared with runner := some t, cause := c }, { me with pc := .sequence }, none, .began t c⟩
  | exitReturns {c} : me.pc = .takeMonitor c → s.shared.runner = none → s.shared.done →
    sc.dialect.startedHookThrows → c.isExit →
    Does sc s t me ⟨s.shared, { me with pc := .write .ok false }, none, .silent⟩
  | takeLate {c} : me.pc = .takeMonitor c → s.shared.runner = none → s.shared.done →
    Does sc s t me ⟨{ s.shared with runner := some t }, { me with pc := .conclude c }, none,
      .overrode (.of c.status)⟩
  | slot {work} : me.pc = .sequence → s.shared.work = .idle → s.shared.nextSlot < 10 →
    (s.shared.nextSlot = 1 ∧ work = .hooks [] [] ∨ s.shared.nextSlot = 2 ∧ work = .takeFiles ∨
      ¬ (s.shared.nextSlot = 1 ∧ s.shared.hookRegistry.hasSlot) ∧
      ¬ (s.shared.nextSlot = 2 ∧ s.shared.fileRegistry.hasSlot) ∧ work = .idle) →
    Does sc s t me ⟨{ s.shared with begun := true, nextSlot := s.shared.nextSlot + 1, work }, me, none,
      .slot t s.shared.nextSlot⟩
  | slotRoutine {routine} : me.pc = .sequence → s.shared.work = .idle → s.shared.nextSlot < 10 →
    ¬ (s.shared.nextSlot = 1 ∧ s.shared.hookRegistry.hasSlot) →
    ¬ (s.shared.nextSlot = 2 ∧ s.shared.fileRegistry.hasSlot) →
    Does sc s t me ⟨{ s.shared with begun := true, nextSlot := s.shared.nextSlot + 1, work := .idle },
      { me with
        pc := .run false, role := .slot, routine, code := sc.routine routine, written := 0
        held := [], kept := me.held ++ me.kept }, none, .slot t s.shared.nextSlot⟩
  | finalize : me.pc = .sequence → s.shared.work = .idle → ¬ s.shared.nextSlot < 10 →
    Does sc s t me
      ⟨{ s.shared with done := true, finalizing := true, nextHidden := s.shared.nextHidden + 1 },
      { me with pc := .awaitFinalizers s.shared.nextHidden s.shared.cause },
      some (.finalizer s.shared.nextHidden,
        { pc := .nextFinalizer, role := .finalizer, starved := me.starved }), .silent⟩
  | done : me.pc = .sequence → s.shared.work = .idle → ¬ s.shared.nextSlot < 10 →
    Does sc s t me
      ⟨{ s.shared with done := true }, { me with pc := .conclude s.shared.cause }, none, .silent⟩
  | hooksDone : me.pc = .sequence → s.shared.work = .hooks [] [] → s.shared.hooks = [] →
    Does sc s t me ⟨{ s.shared with hookRegistry := .closed, work := .idle }, me, none, .tookHooks⟩
  | takeHooks {stage} : me.pc = .sequence → s.shared.work = .hooks [] [] →
    (s.shared.hooks.map (·.2)).min? = some stage →
    Does sc s t me ⟨{ s.shared with
      hookRegistry := .closed, stage, hooks := s.shared.hooks.filter (·.2 ≠ stage)
      work := .hooks ((s.shared.hooks.filter (·.2 = stage)).map (·.1)) [] }, me, none, .tookHooks⟩
  | awaitHook {h toJoin} : me.pc = .sequence → s.shared.work = .hooks [] (h :: toJoin) →
    Does sc s t me ⟨{ s.shared with work := .awaitHook h toJoin }, me, none, .silent⟩
  | hookJoined {h toJoin} : me.pc = .sequence →
    s.shared.work = .hooks [] (h :: toJoin) ∨ s.shared.work = .awaitHook h toJoin →
    (s.thread (.named h)).alive = false →
    Does sc s t me ⟨{ s.shared with work := .hooks [] toJoin }, me, none, .silent⟩
  | skipHook {h toStart toJoin} : me.pc = .sequence → s.shared.work = .hooks toStart toJoin →
    h ∈ toStart → (s.thread (.named h)).pc ≠ .unstarted →
    Does sc s t me
      ⟨{ s.shared with work := .hooks (toStart.erase h) (toJoin ++ [h]) }, me, none, .silent⟩
  | startHook {h toStart toJoin work} : me.pc = .sequence → s.shared.work = .hooks toStart toJoin →
    h ∈ toStart → (s.thread (.named h)).pc = .unstarted →
    work = .host h (toStart.erase h) (toJoin ++ [h]) ∨
      work = .hooks (toStart.erase h) (toJoin ++ [h]) →
    Does sc s t me ⟨{ s.shared with work }, me,
      some (.named h, { s.thread (.named h) with pc := .run false, starved := me.starved }),
      .started h true⟩
  | abort {h toStart toJoin} : me.pc = .sequence → s.shared.work = .hooks toStart toJoin →
    h ∈ toStart → s.Started h → sc.dialect.startedHookAborts →
    Does sc s t me ⟨{ s.shared with hooks := [], work := .idle }, me, none,
      .gaveUp .startedByHand (toStart ++ toJoin ++ s.shared.hooks.map (·.1))⟩
  | exitFails {h toStart toJoin} : me.pc = .sequence → s.shared.work = .hooks toStart toJoin →
    h ∈ toStart → s.Started h → sc.dialect.startedHookThrows → sc.dialect.firstCauseWins = false →
    me.role ≠ .slot →
    Does sc s t me ⟨{ s.shared with hooks := [], work := .idle, done := true, runner := none },
      { me with pc := .write .alreadyStarted false }, none,
      .gaveUp .startedByHand (toStart ++ toJoin ++ s.shared.hooks.map (·.1))⟩
  | hosted {h toStart toJoin} : me.pc = .sequence → s.shared.work = .host h toStart toJoin →
    Does sc s t me ⟨{ s.shared with work := .hooks toStart toJoin }, me, none, .silent⟩
  | retryJoin {h toJoin} : me.pc = .sequence → s.shared.work = .awaitHook h toJoin →
    t ∈ s.shared.interrupted →
    Does sc s t me ⟨{ s.shared with
      interrupted := s.shared.interrupted.erase t, work := .hooks [] (h :: toJoin) },
      me, none, .silent⟩
  | abandonJoin {h toJoin} : me.pc = .sequence → s.shared.work = .awaitHook h toJoin →
    t ∈ s.shared.interrupted → sc.dialect.joinRetried = false →
    Does sc s t me ⟨{ s.shared with
      interrupted := s.shared.interrupted.erase t, work := .hooks [] toJoin },
      me, none, .gaveUp .interrupt [h]⟩
  | outOfTime {h toJoin} : me.pc = .sequence → s.shared.work = .awaitHook h toJoin →
    (s.thread (.named h)).alive → s.shared.stage ∈ s.shared.world.limitedStages →
    Does sc s t me ⟨{ s.shared with work := .hooks [] [], failed := true }, me, none,
      .gaveUp .stageLimit (h :: toJoin)⟩
  | takeFiles : me.pc = .sequence → s.shared.work = .takeFiles →
    Does sc s t me ⟨{ s.shared with
      fileRegistry := .closed, files := [], work := .delete s.shared.files }, me, none, .silent⟩
  | filesDone : me.pc = .sequence → s.shared.work = .delete [] →
    Does sc s t me ⟨{ s.shared with work := .idle }, me, none, .silent⟩
  | delete {f files} : me.pc = .sequence → s.shared.work = .delete (f :: files) →
    Does sc s t me
      ⟨{ s.shared with absent := s.shared.absent.insert f, work := .delete files }, me, none, .deleted f⟩
  | nextFinalizer {object routine finalizers} : me.pc = .nextFinalizer →
    s.shared.finalizers = (object, routine) :: finalizers →
    Does sc s t me ⟨{ s.shared with finalizers }, { me with
      pc := .run false, role := .finalizer, routine, code := sc.routine routine, written := 0
      held := [] }, none, .finalized object⟩
  | finalized {k c} : me.pc = .awaitFinalizers k c →
    Does sc s t me ⟨s.shared, { me with pc := .conclude c }, none, .silent⟩
  | release {c} : me.pc = .conclude c → c.isNatural → sc.dialect.firstCauseWins = false →
    Does sc s t me ⟨{ s.shared with runner := none },
      { me with pc := .finish (sc.ending s.shared.failed c) }, none, .silent⟩
  | conclude {c} : me.pc = .conclude c →
    Does sc s t me ⟨s.shared, { me with pc := .finish (sc.ending s.shared.failed c) }, none, .silent⟩
  | finish {e} : me.pc = .finish e →
    Does sc s t me ⟨{ s.shared with ended := some e }, me, none, .silent⟩

end Curfew
