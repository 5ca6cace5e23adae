import Curfew.Lemmas.Does

/-! # Every move of the model is in the relation `Does` -/
namespace Curfew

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

private theorem leave_does {b code threw} (pc : me.pc = .run b) (thrown : threw = true → me.code ≠ []) :
    Does sc s t me (leave sc s t { me with code } threw) := by
  dsimp only [leave]
  split
  case isFalse several =>
    exact .unwind pc (fun empty => by simp [empty] at several) (by cases threw <;> simp_all)
  dsimp only [afterBlock]
  split
  · split
    next kept => exact .leaveMain pc ‹_› kept.1 (kept.2 ▸ rfl)
    split
    · exact .throw pc ‹_› (by simp [Scenario.handlerLevels])
    · exact .leave pc
  · exact .leave pc

private theorem perform_does {b op code} (pc : me.pc = .run b) (at_ : me.code = op :: code)
    (supported : op.supported sc.dialect) :
    ∀ m ∈ perform sc s t { me with code } op, Does sc s t me m := by
  cases op <;> dsimp only [perform] <;> each_move
  all_goals first
    | exact .plain pc at_ rfl .refl
    | (refine .plain pc at_ ?_ ?_ <;> simp +contextual [Op.Leaves, World.Grows, List.subset_def, *])
    | exact leave_does pc fun _ => at_ ▸ List.cons_ne_nil _ _
    | exact .add pc at_ (Bool.of_not_eq_false ‹_›) ‹_›
    | exact .remove pc at_ (Bool.of_not_eq_false ‹_›)
    | exact .start pc at_ rfl (Decidable.not_not.1 ‹_›)
    | exact .request pc at_ (Bool.eq_false_iff.2 ‹_›) supported
    | exact .join pc at_
    | exact .interrupt pc at_
    | exact .exit pc at_ rfl rfl
    | exact .halt pc at_
    | exact .kill pc at_ ‹_›
    | exact .signal pc at_
    | exact .deleteOnExit pc at_ ‹_›
    | exact .finalizer pc at_

private theorem attempt_does {b op code} (pc : me.pc = .run b) (at_ : me.code = op :: code) :
    ∀ m ∈ attempt sc s t me b op code, Does sc s t me m := by
  dsimp only [attempt]
  each_move
  next h => exact .plain pc at_ (by cases op <;> first | rfl | cases h) .refl
  next h => exact .plain pc at_ (by cases op <;> first | rfl | cases h.2) .refl
  next h => exact .check (h.1 ▸ pc)
  next h _ => exact .failHooks pc h.2 (.inl rfl)
  next h _ _ => exact .failHooks pc h.2 (.inr rfl)
  next h _ early => exact .openHooks pc h.2 (Bool.eq_false_iff.2 early)
  next h granted =>
    refine .claimFiles pc h.2 (.inr ⟨rfl, ?_⟩)
    unfold Shared.claim at granted
    grind only
  next h _ => exact .claimFiles pc h.2 (.inl rfl)
  · exact perform_does pc at_ (Bool.of_not_eq_false ‹_›)

private theorem enter_does {c} (pc : me.pc = .enter c) : Does sc s t me (enter sc s t me c) := by
  fun_cases enter sc s t me c
  next h => exact .haltAtOnce pc (.secondSignal pc h.1 h.2.1 h.2.2)
  · exact .begin pc ‹_› ‹_›
  · exact .exitInSlot pc ‹_›
  · exact .lose pc ‹_› ‹_› (Bool.of_not_eq_false ‹_›) (.inl ⟨rfl, ‹_›⟩)
  next h => exact .haltAtOnce pc (.nonzeroWhileFinalizing pc h.1 h.2)
  · exact .lateFinalizers pc (Bool.eq_false_iff.2 ‹_›) (.inl ‹_›)
  · exact .lose pc ‹_› ‹_› (Bool.of_not_eq_false ‹_›) (.inr rfl)
  next h => exact .haltAtOnce pc (.afterSlots (Bool.eq_false_iff.2 ‹_›) (.inl pc) h.1)
  next h => exact .lateFinalizers pc h.2.1 (.inr ⟨h.1, Bool.eq_false_iff.2 ‹_›⟩)
  · exact .queue pc (Bool.eq_false_iff.2 ‹_›)

private theorem takeMonitor_does {c} (pc : me.pc = .takeMonitor c) :
    ∀ m ∈ takeMonitor sc s t me c, Does sc s t me m := by
  dsimp only [takeMonitor]
  each_move
  · exact .restart pc ‹_›
  · exact .takeFirst pc (Decidable.not_not.1 ‹_›) ‹_›
  next fails =>
    have fails := of_decide_eq_true fails
    exact .exitReturns pc (Decidable.not_not.1 ‹_›) (Bool.of_not_eq_false ‹_›) fails.1 fails.2.2.1
  · exact .takeLate pc (Decidable.not_not.1 ‹_›) (Bool.of_not_eq_false ‹_›)

private theorem startHook_does {h toStart toJoin} (pc : me.pc = .sequence)
    (work : s.shared.work = .hooks toStart toJoin) (mem : h ∈ toStart) :
    Does sc s t me (startHook sc s me toStart toJoin h) := by
  fun_cases startHook sc s me toStart toJoin h
  · exact .startHook pc work mem ‹_› (by split <;> simp +zetaDelta)
  next fails =>
    have fails := of_decide_eq_true fails
    exact .exitFails pc work mem ‹_› fails.1 fails.2.1 fails.2.2.2
  · exact .abort pc work mem ‹_› ‹_›
  · exact .skipHook pc work mem ‹_›

private theorem sequence_does (pc : me.pc = .sequence) :
    ∀ m ∈ sequence sc s t me, Does sc s t me m := by
  dsimp only [sequence, awaitHook]
  split <;> rename_i work <;> each_move
  next h => exact .slot pc work ‹_› (.inl ⟨h.1, rfl⟩)
  next h => exact .slot pc work ‹_› (.inr (.inl ⟨h.1, rfl⟩))
  · split <;> refine all_one ?_
    · exact .slotRoutine pc work ‹_› ‹_› ‹_›
    · exact .slot pc work ‹_› (.inr (.inr ⟨‹_›, ‹_›, rfl⟩))
  · exact .finalize pc work ‹_›
  · exact .done pc work ‹_›
  · split <;> refine all_one ?_
    · exact .hooksDone pc work (List.map_eq_nil_iff.1 (List.min?_eq_none_iff.1 ‹_›))
    · exact .takeHooks pc work ‹_›
  · exact .awaitHook pc work
  · exact .hookJoined pc (.inl work) (Bool.eq_false_iff.2 ‹_›)
  · exact List.forall_mem_map.2 fun h mem => startHook_does pc work mem
  · exact .hosted pc work
  · exact .hookJoined pc (.inr work) (Bool.eq_false_iff.2 ‹_›)
  · exact .retryJoin pc work ‹_›
  · exact .abandonJoin pc work ‹_› (Bool.eq_false_iff.2 ‹_›)
  next h => exact .outOfTime pc work h.1 h.2
  · exact .takeFiles pc work
  · exact .filesDone pc work
  · exact .delete pc work

private theorem die_does (pc : me.pc = .dying) : Does sc s t me (die sc s t me) := by
  fun_cases die sc s t me
  next h => exact .fail pc h.2.2 ⟨rfl, h.1, h.2.1⟩
  all_goals exact .die (.inl pc)

theorem moves_does : ∀ m ∈ moves sc s t me, Does sc s t me m := by
  dsimp only [moves]
  split <;> rename_i pc <;> each_move
  · split
    · exact all_one (leave_does (code := me.code) pc nofun)
    · exact attempt_does pc ‹_›
  · exact .joined pc (Nat.le_refl _)
  · exact .joined pc List.length_erase_le
  · exact .joined pc (Nat.le_refl _)
  · exact .write pc
  · exact .androidEnds (.inr pc) (.uncaught ‹_› pc)
  · exact .noHandler pc
  · split <;> refine all_one ?_
    · exact .handle pc
    · exact .nextLevel pc
  · exact die_does pc
  · exact .androidEnds (.inl pc) (.bareNaturalEnd ‹_› pc)
  · exact .watch pc (Bool.eq_false_iff.2 ‹_›)
  · exact .deadline pc ‹_›
  · exact enter_does pc
  · exact takeMonitor_does pc
  · exact sequence_does pc
  · split <;> refine all_one ?_
    · exact .die (.inr pc)
    · exact .nextFinalizer pc ‹_›
  · exact .finalized pc
  next h => exact .release pc h.1 h.2
  · exact .conclude pc
  · exact .finish pc

end Curfew
