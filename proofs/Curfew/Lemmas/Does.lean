import Curfew.Model.Vocabulary

/-! # The moves as a relation, coarse where no proof cares, so that invariants can case on it -/
namespace Curfew

inductive Does (sc : Scenario) (s : State) (t : Tid) (me : Thread) : Move → Prop
  | plain {b op code world slots on result held starved} : me.pc = .run b → me.code = op :: code →
    world.deleted = s.shared.world.deleted →
    Does sc s t me ⟨{ s.shared with world, slots, finalizeOnExit := on },
      { me with pc := .write result, code, held, starved }, none, .silent⟩
  | check : me.pc = .run false → Does sc s t me ⟨s.shared, { me with pc := .run true }, none, .silent⟩
  | add {b h n code} : me.pc = .run b → me.code = .add h n :: code → s.shared.phase = .running →
    Does sc s t me ⟨{ s.shared with hooks := (h, n) :: s.shared.hooks },
      { me with pc := .write .ok, code }, none, .added h n⟩
  | remove {b h code} : me.pc = .run b → me.code = .remove h :: code → s.shared.phase = .running →
    Does sc s t me ⟨{ s.shared with hooks := s.shared.hooks.filter (·.1 ≠ h) },
      { me with pc := .write (.bool true), code }, none, .removed h⟩
  | start {b op u origin code} : me.pc = .run b → me.code = op :: code →
    (s.thread (.named u)).pc = .unstarted →
    Does sc s t me ⟨s.shared, { me with pc := .write .ok, code },
      some (.named u, { s.thread (.named u) with pc := .run false, origin }), .started u false⟩
  | join {b u code} : me.pc = .run b → me.code = .join u :: code →
    Does sc s t me ⟨s.shared, { me with pc := .joining u, code }, none, .silent⟩
  | interrupt {b op u code} : me.pc = .run b → me.code = op :: code →
    Does sc s t me ⟨{ s.shared with interrupted := s.shared.interrupted.insert u },
      { me with pc := .write .ok, code }, none, .silent⟩
  | exit {b op cause code} : me.pc = .run b → me.code = op :: code → op.calm = false →
    cause.isNatural = false →
    Does sc s t me ⟨s.shared, { me with pc := .enter cause, code }, none, .silent⟩
  | halt {b n code} : me.pc = .run b → me.code = .halt n :: code →
    Does sc s t me ⟨s.shared, { me with pc := .finish (.of n), code }, none, .overrode (.of n)⟩
  | request {b op n code on signalled starved} : me.pc = .run b → me.code = op :: code →
    s.shared.phase = .running →
    Does sc s t me ⟨{ s.shared with
        phase := .hooks, status := n, finalizeOnExit := on, signalled
        nextHidden := s.shared.nextHidden + 1 },
      { me with pc := .write .ok, code },
      some (.helper s.shared.nextHidden, { pc := .sequence, role := .sequence, starved }),
      .began (.helper s.shared.nextHidden) (.request n)⟩
  | signal {b op n code starved} : me.pc = .run b → me.code = op :: code →
    Does sc s t me ⟨{ s.shared with nextHidden := s.shared.nextHidden + 1 },
      { me with pc := .write .ok, code },
      some (.helper s.shared.nextHidden, { pc := .enter (.signal n), starved }), .silent⟩
  | kill {b code starved} : me.pc = .run b → me.code = .signal .kill :: code →
    Does sc s t me ⟨{ s.shared with nextHidden := s.shared.nextHidden + 1 },
      { me with pc := .write .ok, code },
      some (.helper s.shared.nextHidden, { pc := .finish .killed, starved }), .overrode .killed⟩
  | throw {b world levels} : me.pc = .run b → me.role = .own →
    world.deleted = s.shared.world.deleted →
    levels.length = (sc.thread me.origin).groups.length + 2 →
    Does sc s t me ⟨{ s.shared with world },
      { me with pc := .findHandler levels, code := [], held := [] }, none, .silent⟩
  | leave {b world} : me.pc = .run b → world.deleted = s.shared.world.deleted →
    Does sc s t me ⟨{ s.shared with world },
      { me with pc := me.role.after, code := [], held := [] }, none, .silent⟩
  | deleteOnExit {b op f code} : me.pc = .run b → me.code = op :: code →
    Does sc s t me ⟨{ s.shared with files := s.shared.files.insert f },
      { me with pc := .write .ok, code }, none, .silent⟩
  | finalizer {b r code} : me.pc = .run b → me.code = .finalizer r :: code →
    Does sc s t me ⟨{ s.shared with
        finalizers := (s.shared.nextObject, r) :: s.shared.finalizers
        nextObject := s.shared.nextObject + 1 },
      { me with pc := .write .ok, code }, none, .silent⟩
  | joined {u interrupted result} : me.pc = .joining u →
    interrupted.length ≤ s.shared.interrupted.length →
    Does sc s t me ⟨{ s.shared with interrupted }, { me with pc := .write result }, none, .silent⟩
  | write {result written} : me.pc = .write result →
    Does sc s t me ⟨s.shared, { me with pc := .run false, written }, none,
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
  | watch {threw starved} : me.pc = .watch → (s.threads.any (s.nonDaemonAlive sc ·.1)) = false →
    Does sc s t me ⟨s.shared, { me with pc := .enter (.natural threw), starved }, none, .silent⟩
  | deadline {n} : me.pc = .deadline n → s.shared.phase ≠ .running →
    Does sc s t me ⟨{ s.shared with ended := some (.of n) }, me, none, .overrode (.of n)⟩
  | haltAtOnce {c on signalled} : me.pc = .enter c → Overrides sc s.shared me (.of c.status) →
    Does sc s t me ⟨{ s.shared with finalizeOnExit := on, signalled },
      { me with pc := .finish (.of c.status) }, none, .overrode (.of c.status)⟩
  | begin {c on signalled} : me.pc = .enter c → s.shared.phase = .running →
    Does sc s t me
      ⟨{ s.shared with phase := .hooks, status := c.status, finalizeOnExit := on, signalled },
      { me with pc := .sequence, role := .sequence }, none, .began t c⟩
  | exitInSlot {c on signalled} : me.pc = .enter c → me.role = .sequence →
    Does sc s t me ⟨{ s.shared with status := c.status, finalizeOnExit := on, signalled },
      { me with pc := .sequence }, none, .overrode (.of c.status)⟩
  | exitInFinalizer {c on signalled} : me.pc = .enter c → me.role = .finalizer →
    Does sc s t me ⟨{ s.shared with
        phase := .finalizers, finalizeOnExit := on, signalled
        nextHidden := s.shared.nextHidden + 1 },
      { me with pc := .awaitFinalizers s.shared.nextHidden c.status },
      some (.finalizer s.shared.nextHidden,
        { pc := .nextFinalizer, role := .finalizer, starved := me.starved }),
      .overrode (.of c.status)⟩
  | lose {c pc on signalled} : me.pc = .enter c → me.role ≠ .sequence →
    pc = .dead ∨ pc = .stalled →
    Does sc s t me
      ⟨{ s.shared with finalizeOnExit := on, signalled }, { me with pc }, none, .silent⟩
  | slot {work} : me.pc = .sequence → s.shared.work = .idle → s.shared.nextSlot < 10 →
    (s.shared.nextSlot = 1 ∧ work = .hooks [] [] ∨ s.shared.nextSlot = 2 ∧ work = .takeFiles ∨
      s.shared.nextSlot ≠ 1 ∧ work = .idle) →
    Does sc s t me ⟨{ s.shared with nextSlot := s.shared.nextSlot + 1, work }, me, none,
      .slot t s.shared.nextSlot⟩
  | slotRoutine {routine} : me.pc = .sequence → s.shared.work = .idle → s.shared.nextSlot < 10 →
    s.shared.nextSlot ≠ 1 →
    Does sc s t me ⟨{ s.shared with nextSlot := s.shared.nextSlot + 1, work := .idle },
      { me with
        pc := .run false, role := .sequence, routine, code := sc.routine routine, written := 0
        held := [] }, none, .slot t s.shared.nextSlot⟩
  | finalize : me.pc = .sequence → s.shared.work = .idle → ¬ s.shared.nextSlot < 10 →
    Does sc s t me ⟨{ s.shared with phase := .finalizers, nextHidden := s.shared.nextHidden + 1 },
      { me with pc := .awaitFinalizers s.shared.nextHidden s.shared.status },
      some (.finalizer s.shared.nextHidden,
        { pc := .nextFinalizer, role := .finalizer, starved := me.starved }), .silent⟩
  | done : me.pc = .sequence → ¬ s.shared.nextSlot < 10 →
    Does sc s t me ⟨s.shared, { me with pc := .finish (.of s.shared.status) }, none, .silent⟩
  | hooksDone : me.pc = .sequence → s.shared.work = .hooks [] [] → s.shared.hooks = [] →
    Does sc s t me ⟨{ s.shared with work := .idle }, me, none, .silent⟩
  | takeHooks {stage} : me.pc = .sequence → s.shared.work = .hooks [] [] →
    (s.shared.hooks.map (·.2)).min? = some stage →
    Does sc s t me ⟨{ s.shared with
      hooks := s.shared.hooks.filter (·.2 ≠ stage)
      work := .hooks ((s.shared.hooks.filter (·.2 = stage)).map (·.1)) [] }, me, none, .silent⟩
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
  | hosted {h toStart toJoin} : me.pc = .sequence → s.shared.work = .host h toStart toJoin →
    Does sc s t me ⟨{ s.shared with work := .hooks toStart toJoin }, me, none, .silent⟩
  | retryJoin {h toJoin} : me.pc = .sequence → s.shared.work = .awaitHook h toJoin →
    t ∈ s.shared.interrupted →
    Does sc s t me ⟨{ s.shared with
      interrupted := s.shared.interrupted.erase t, work := .hooks [] (h :: toJoin) },
      me, none, .silent⟩
  | takeFiles : me.pc = .sequence → s.shared.work = .takeFiles →
    Does sc s t me ⟨{ s.shared with
      filesClosed := true, files := [], work := .delete s.shared.files }, me, none, .silent⟩
  | filesDone : me.pc = .sequence → s.shared.work = .delete [] →
    Does sc s t me ⟨{ s.shared with work := .idle }, me, none, .silent⟩
  | delete {f files world} : me.pc = .sequence → s.shared.work = .delete (f :: files) →
    Does sc s t me ⟨{ s.shared with world, work := .delete files }, me, none, .silent⟩
  | nextFinalizer {object routine finalizers} : me.pc = .nextFinalizer →
    s.shared.finalizers = (object, routine) :: finalizers →
    Does sc s t me ⟨{ s.shared with finalizers }, { me with
      pc := .run false, role := .finalizer, routine, code := sc.routine routine, written := 0
      held := [] }, none, .finalized object⟩
  | finalized {k n} : me.pc = .awaitFinalizers k n →
    Does sc s t me ⟨s.shared, { me with pc := .finish (.of n) }, none, .silent⟩
  | finish {e} : me.pc = .finish e →
    Does sc s t me ⟨{ s.shared with ended := some e }, me, none, .silent⟩

variable {sc : Scenario} {s : State} {t : Tid} {me : Thread}

private theorem all_ite {P : Move → Prop} {c : Prop} [Decidable c] {a b : List Move}
    (yes : c → ∀ m ∈ a, P m) (no : ¬ c → ∀ m ∈ b, P m) : ∀ m ∈ if c then a else b, P m := by
  split
  · exact yes ‹_›
  · exact no ‹_›

private theorem all_one {P : Move → Prop} {a : Move} (h : P a) : ∀ m ∈ [a], P m := by simpa

private theorem all_none {P : Move → Prop} : ∀ m ∈ ([] : List Move), P m := by simp

/-- Splits a list of moves into one goal for each. -/
local macro "each_move" : tactic => `(tactic| repeat' with_reducible first
  | refine all_one ?_
  | exact all_none
  | refine List.forall_mem_append.2 ⟨?_, ?_⟩
  | refine all_ite (fun _ => ?_) (fun _ => ?_))

private theorem perform_does {b op code} (pc : me.pc = .run b) (at_ : me.code = op :: code) :
    ∀ m ∈ perform sc s t { me with code } op, Does sc s t me m := by
  cases op
  case signal sig =>
    cases sig <;> refine all_one ?_
    case quit => exact .plain pc at_ rfl
    case kill => exact .kill pc at_
    all_goals exact .signal pc at_
  case throw =>
    dsimp only [perform]
    split <;> refine all_one ?_
    · exact .throw pc ‹_› rfl (by simp)
    · exact .leave pc rfl
  all_goals
    dsimp only [perform]
    each_move
    all_goals first
      | exact .plain pc at_ rfl
      | exact .add pc at_ (Decidable.not_not.1 ‹_›)
      | exact .remove pc at_ (Decidable.not_not.1 ‹_›)
      | exact .start pc at_ (Decidable.not_not.1 ‹_›)
      | exact .request pc at_ (Decidable.not_not.1 ‹_›)
      | exact .join pc at_
      | exact .interrupt pc at_
      | exact .exit pc at_ rfl rfl
      | exact .halt pc at_
      | exact .deleteOnExit pc at_
      | exact .finalizer pc at_

private theorem enter_does {c} (pc : me.pc = .enter c) : Does sc s t me (enter sc s t me c) := by
  fun_cases enter sc s t me c
  next h => exact .haltAtOnce pc (.secondSignal pc h.1 h.2.1 h.2.2)
  · exact .begin pc ‹_›
  · exact .exitInSlot pc ‹_›
  · exact .lose pc ‹_› (.inl rfl)
  next h => exact .haltAtOnce pc (.nonzeroWhileFinalizing pc h.1 h.2)
  · exact .exitInFinalizer pc ‹_›
  · exact .lose pc ‹_› (.inr rfl)

private theorem sequence_does (pc : me.pc = .sequence) :
    ∀ m ∈ sequence sc s t me, Does sc s t me m := by
  dsimp only [sequence]
  split <;> rename_i work <;> each_move
  · exact .slot pc work ‹_› (.inl ⟨‹_›, rfl⟩)
  · exact .slot pc work ‹_› (.inr (.inl ⟨‹_›, rfl⟩))
  · split <;> refine all_one ?_
    · exact .slotRoutine pc work ‹_› ‹_›
    · exact .slot pc work ‹_› (.inr (.inr ⟨‹_›, rfl⟩))
  · exact .finalize pc work ‹_›
  · exact .done pc ‹_›
  · split <;> refine all_one ?_
    · exact .hooksDone pc work (List.map_eq_nil_iff.1 (List.min?_eq_none_iff.1 ‹_›))
    · exact .takeHooks pc work ‹_›
  · exact .awaitHook pc work
  · exact .hookJoined pc (.inl work) (Bool.eq_false_iff.2 ‹_›)
  · refine List.forall_mem_map.2 fun h mem => ?_
    split
    · exact .skipHook pc work mem ‹_›
    · exact .startHook pc work mem (Decidable.not_not.1 ‹_›) (by split <;> simp)
  · exact .hosted pc work
  · exact .hookJoined pc (.inr work) (Bool.eq_false_iff.2 ‹_›)
  · exact .retryJoin pc work ‹_›
  · exact .takeFiles pc work
  · exact .filesDone pc work
  · exact .delete pc work

theorem moves_does : ∀ m ∈ moves sc s t me, Does sc s t me m := by
  dsimp only [moves]
  split <;> rename_i pc <;> each_move
  · split
    next empty => exact all_one (empty ▸ .leave pc rfl)
    · split
      · exact all_one (.plain pc ‹_› rfl)
      · exact all_one (.check pc)
      · exact perform_does pc ‹_›
  · exact .joined pc (Nat.le_refl _)
  · exact .joined pc List.length_erase_le
  · exact .write pc
  · exact .noHandler pc
  · split <;> refine all_one ?_
    · exact .handle pc
    · exact .nextLevel pc
  · exact .die (.inl pc)
  · exact .watch pc (Bool.eq_false_iff.2 ‹_›)
  · exact .deadline pc ‹_›
  · exact enter_does pc
  · exact sequence_does pc
  · split <;> refine all_one ?_
    · exact .die (.inr pc)
    · exact .nextFinalizer pc ‹_›
  · exact .finalized pc
  · exact .finish pc

end Curfew
