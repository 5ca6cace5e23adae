import Curfew.Lemmas.Runs

/-! # Following one thread through steps that leave it no choice -/
namespace Curfew

variable {sc : Scenario} {s : State} {t : Tid} {checked : Bool} {op : Op} {rest : List Op}

/-- An operation that needs no step before its effect. -/
theorem moves_at (at_ : (s.thread t).At checked op rest)
    (supported : op.supported sc.dialect := by rfl)
    (unguarded : op.refused s.shared.world = none := by rfl)
    (hooks : op.usesHooks = false := by rfl) (files : op.usesFiles = false := by rfl) :
    sc.movesOf s t = perform sc s t { s.thread t with code := rest } op := by
  simp [Scenario.movesOf, moves, at_.1, at_.2, attempt, supported, unguarded, hooks, files]

theorem afterBlock_own {me : Thread} {i threw} (own : me.role = .own) :
    afterBlock sc (.named i) me threw =
    let me := { me with code := [], held := [] }
    if sc.keptMain ∧ i = 0 then me.goto (.enter (.processExit (if threw then 101 else 0)))
    else if threw then { me with pc := .findHandler (sc.handlerLevels i me), threw := true }
    else me.goto .dying := by
  cases me
  cases own
  rfl

theorem afterBlock_routine {me : Thread} {threw} (routine : me.role ≠ .own) :
    afterBlock sc t me threw = { me with pc := me.role.after, code := [], held := [] } := by
  obtain ⟨_, role⟩ := me
  cases role <;> first | rfl | exact absurd rfl routine

/-- Thread `t` alone gets to a state in which `goal` holds of the shared state and itself, and
changes no other thread. -/
def Scenario.Reaches (sc : Scenario) (t : Tid) (s : State) (goal : Shared → Thread → Prop) : Prop :=
  ∃ s', sc.Alone t s s' ∧ (∀ u ≠ t, s'.thread u = s.thread u) ∧ goal s'.shared (s'.thread t)

variable {goal : Shared → Thread → Prop}

theorem Scenario.Reaches.now (h : goal s.shared (s.thread t)) : sc.Reaches t s goal :=
  ⟨s, .stay, fun _ _ => rfl, h⟩

theorem Scenario.Reaches.step {shared me event} (going : s.shared.ended = none)
    (only : sc.movesOf s t = [⟨shared, me, none, event⟩])
    (onwards : ∀ s' : State, s'.shared = shared → s'.thread t = me → sc.Reaches t s' goal) :
    sc.Reaches t s goal :=
  have ⟨s', alone, others, h⟩ :=
    onwards (s.after t ⟨shared, me, none, event⟩) rfl (by rw [State.after_thread rfl, if_pos rfl])
  ⟨s', .step going only alone,
    fun u other => by rw [others u other, State.after_thread rfl, if_neg other], h⟩

theorem leaves (threw : Bool) (going : s.shared.ended = none) (pc : (s.thread t).pc = .run checked)
    (code : (s.thread t).code = if threw then .throw :: rest else [])
    (onwards : ∀ s' : State, s'.shared = s.shared → s'.thread t = afterBlock sc t (s.thread t) threw →
      sc.Reaches t s' goal) : sc.Reaches t s goal := by
  induction length : (s.thread t).held.length using Nat.strongRecOn generalizing s rest with | _ n ih
  have only : sc.movesOf s t = [leave sc s t (s.thread t) threw] := by
    cases threw
    · simp only [Scenario.movesOf, moves, pc, code]; rfl
    · exact moves_at (op := .throw) (rest := rest) ⟨pc, code⟩
  refine .step going only fun mid shared me => ?_
  split at me
  · exact onwards mid shared me
  · refine ih (rest := []) (s := mid) _ ?_ (shared ▸ going) (by rw [me]; exact pc) (by rw [me])
      (fun s' same thread => onwards s' (same.trans shared) (by rw [thread, me]; rfl)) rfl
    simp only [me, List.length_tail]
    omega

theorem finishes {e} (going : s.shared.ended = none) (pc : (s.thread t).pc = .finish e)
    (h : goal { s.shared with ended := some e } (s.thread t)) : sc.Reaches t s goal :=
  .step going (by simp only [Scenario.movesOf, moves, pc]; rfl) fun _ shared me => by exact .now (shared ▸ me ▸ h)

theorem dies (going : s.shared.ended = none) (pc : (s.thread t).pc = .dying)
    (h : ∀ failed th, th.pc = .dead → goal { s.shared with failed } th) : sc.Reaches t s goal := by
  obtain ⟨failed, event, only⟩ : ∃ failed event, die sc s t (s.thread t) =
      ⟨{ s.shared with failed }, (s.thread t).goto .dead, none, event⟩ := by
    fun_cases die sc s t (s.thread t) <;> exact ⟨_, _, rfl⟩
  exact .step going (by simp only [Scenario.movesOf, moves, pc, only]; rfl)
    fun _ shared me => by exact .now (shared ▸ me ▸ h _ _ rfl)

/-- The search for a handler passes the levels that have none. -/
theorem finds_handler {levels} (going : s.shared.ended = none) (pc : (s.thread t).pc = .findHandler levels)
    (found : ∀ routine (th : Thread), levels.findSome? (s.shared.world.handlers.lookup ·) = some routine →
      goal s.shared (th.call sc .handler routine))
    (missing : levels.findSome? (s.shared.world.handlers.lookup ·) = none → ∀ s' : State,
      s'.shared = s.shared → (s'.thread t).pc = .findHandler [] → sc.Reaches t s' goal) :
    sc.Reaches t s goal := by
  induction levels generalizing s with
  | nil => exact missing rfl s rfl pc
  | cons level levels ih =>
    cases here : s.shared.world.handlers.lookup level with
    | some routine =>
      exact .step going (by simp only [Scenario.movesOf, moves, pc, here]; rfl)
        fun _ shared me => by exact .now (shared ▸ me ▸ found routine _ (by simp [here]))
    | none =>
      simp only [List.findSome?_cons, here] at found missing
      exact .step going (by simp only [Scenario.movesOf, moves, pc, here]; rfl)
        fun _ shared me => by exact ih (shared ▸ going) (me ▸ rfl) (shared ▸ found) (shared ▸ missing)

end Curfew
