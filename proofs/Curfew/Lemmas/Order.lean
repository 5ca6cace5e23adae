import Curfew.Lemmas.Roles
import Curfew.Model.Waits

/-! # If a scenario's text follows an order, so does each thread in each state -/
namespace Curfew

variable {sc : Scenario} {o : Order} {s : State} {t u : Tid} {me th : Thread} {m : Move}
  {log : List Event} {base : Nat} {set set' held assumed flags : List Nat} {code : List Op}

theorem Order.level_le {bound} :
    o.level base held ≤ bound ↔ base ≤ bound ∧ ∀ m ∈ held, o.rank (.monitor m) ≤ bound := by
  induction held <;> grind [Order.level]

theorem Order.rank_le (r : Resource) : o.rank r ≤ o.listed.length := by
  unfold Order.rank
  split
  · exact List.idxOf_lt_length_of_mem ‹_›
  · omega

private theorem permits_mono {level op} (more : set ⊆ set') (h : o.permits level set held op) :
    o.permits level set' held op := by
  unfold Order.permits at *
  split <;> simp_all [List.subset_def] <;> grind

private theorem allows_mono (more : set ⊆ set') (h : o.allows base set held code) :
    o.allows base set' held code := by
  induction code generalizing set set' held with
  | nil => rfl
  | cons op rest ih =>
    unfold Order.allows at h ⊢
    rw [Bool.and_eq_true] at h ⊢
    refine ⟨permits_mono more h.1, ?_⟩
    replace h := h.2
    split <;> simp only [Bool.and_eq_true, Bool.or_eq_true] at h ⊢
    · exact ih (List.cons_subset_cons _ more) h
    · exact ⟨ih more h.1, h.2.imp_right (ih more)⟩
    all_goals exact ih more h

theorem allows_first {op} (h : o.allows base set held (op :: code)) :
    o.permits (o.level base held) set held op := by
  unfold Order.allows at h
  exact (Bool.and_eq_true_iff.1 h).1

private theorem allows_rest {op flags' held'}
    (h : o.allows base (assumed ++ flags) held (op :: code)) (leaves : op.Leaves flags' held held')
    (more : flags ⊆ flags') :
    o.allows base (assumed ++ flags') held' code := by
  have more : assumed ++ flags ⊆ assumed ++ flags' := by grind
  unfold Order.allows at h
  replace h := (Bool.and_eq_true_iff.1 h).2
  cases op <;> dsimp only [Op.Leaves] at h leaves
  case set => exact leaves.2 ▸ allows_mono (by simp [leaves.1, more]) h
  case lock => exact allows_mono more (by grind only)
  all_goals exact leaves ▸ allows_mono more h

/-- The thread keeps to the order, counted from level `base` and with the flags `assumed` set. -/
def Keeps (o : Order) (flags : List Nat) (base : Nat) (assumed : List Nat) (th : Thread) : Prop :=
  o.allows base (assumed ++ flags) th.held th.code ∧
    ∀ u, th.pc = .joining u false →
      o.permits (o.level base th.held) (assumed ++ flags) th.held (.join u false)

private theorem Keeps.mono {flags'} (keeps : Keeps o flags base assumed th)
    (more : flags ⊆ flags') :
    Keeps o flags' base assumed th :=
  have more : assumed ++ flags ⊆ assumed ++ flags' := by grind
  ⟨allows_mono more keeps.1, fun u pc => permits_mono more (keeps.2 u pc)⟩

private theorem Keeps.step (d : Does sc s t me m)
    (keeps : Keeps o s.shared.world.flags base assumed me) :
    m.me.role = me.role ∧ Keeps o m.shared.world.flags base assumed m.me ∨
      m.me.role ≠ .own ∧ m.me.held = [] ∧ m.me.pc = .run false ∧ ∃ r, m.me.code = sc.routine r := by
  have allows := keeps.1
  cases d
  case plain code leaves grows => exact .inl ⟨rfl, allows_rest (code ▸ allows) leaves grows.1, nofun⟩
  case start code leaves _ =>
    exact .inl ⟨rfl, allows_rest (code ▸ allows) leaves (List.Subset.refl _), nofun⟩
  case join code =>
    rw [code] at allows
    refine .inl ⟨rfl, allows_rest allows rfl (List.Subset.refl _), fun _ pc => ?_⟩
    cases pc
    exact allows_first allows
  case exit op _ _ _ code exits _ =>
    exact .inl ⟨rfl, allows_rest (code ▸ allows) (by cases op <;> first | rfl | cases exits)
      (List.Subset.refl _), nofun⟩
  case leave => exact .inl ⟨rfl, rfl, by cases me.role <;> nofun⟩
  case unwind pc _ either =>
    exact .inl ⟨rfl, by rcases either with rfl | ⟨rfl, -⟩ <;> rfl, fun _ joins => nomatch pc.symm.trans joins⟩
  case lose either => exact .inl ⟨rfl, allows, by rcases either with ⟨rfl, -⟩ | rfl <;> nofun⟩
  case handle | slotRoutine | nextFinalizer => exact .inr ⟨nofun, rfl, rfl, _, rfl⟩
  case throw | leaveMain => exact .inl ⟨rfl, rfl, nofun⟩
  case add | remove | interrupt | halt | request | signal | kill | deleteOnExit | finalizer =>
    rw [‹me.code = _›] at allows
    exact .inl ⟨rfl, allows_rest allows rfl (List.Subset.refl _), nofun⟩
  all_goals first | exact .inl ⟨rfl, keeps⟩ | exact .inl ⟨rfl, allows, fun _ => Pc.noConfusion⟩

def Order.rankOf (o : Order) : Tid → Nat
  | .named i => o.rank (.thread i)
  | .finalizer _ => o.rank .routines
  | _ => 0

def Order.needsOf (o : Order) : Tid → List Nat | .named i => o.needs i | _ => []

/-- The ways in which `Scenario.Follows` checks the block that a thread is in. -/
def Duty (o : Order) (t : Tid) (role : Role) (base : Nat) (assumed : List Nat) : Prop :=
  if role = .own then base = 0 ∧ assumed = [] ∨ base = o.rankOf t ∧ assumed = o.needsOf t
  else base = o.rank .routines ∧ assumed = []

/-- The thread may never get back to a block, or waits in a way that the order does not cover. -/
def Pc.exiting : Pc → Bool
  | .watch | .enter _ | .takeMonitor _ | .stalled | .sequence | .awaitFinalizers .. | .conclude _ => true
  | _ => false

structure Obeys (o : Order) (flags : List Nat) (t : Tid) (th : Thread) : Prop where
  keeps : ∀ base assumed, Duty o t th.role base assumed → Keeps o flags base assumed th
  exiting : th.pc.exiting → o.rankOf t = 0 ∧ ∀ m ∈ th.held, o.rank (.monitor m) = 0
  slot : th.role = .slot → o.rankOf t = 0
  kept : ∀ m ∈ th.kept, o.rank (.monitor m) = 0

/-- The duty of a thread that another waits for. -/
theorem awaited_duty (follows : sc.Follows o) (t : Tid) (role : Role) :
    ∃ base assumed, Duty o t role base assumed ∧ o.rankOf t ≤ base ∧ assumed ⊆ o.needsOf t := by
  by_cases own : role = .own
  · exact ⟨_, _, by simp [Duty, own], Nat.le_refl _, List.Subset.refl _⟩
  refine ⟨o.rank .routines, [], by simp [Duty, own], ?_, nofun⟩
  cases t <;> simp only [Order.rankOf, Nat.zero_le, Nat.le_refl]
  rename_i i
  by_cases listed : .thread i ∈ o.listed
  · exact follows.2.1 _ listed rfl
  · simp [Order.rank, listed]

private theorem routine_allowed (follows : sc.Follows o) (r : Nat) :
    o.allows (o.rank .routines) set [] (sc.routine r) := by
  unfold Scenario.routine
  cases found : sc.routines[r]? with
  | none => rfl
  | some ops => exact allows_mono (List.nil_subset _) (follows.2.2.1 ops (List.mem_of_getElem? found))

private theorem own_ok (follows : sc.Follows o) (d : Does sc s t me m)
    (ok : Obeys o s.shared.world.flags t me) : Obeys o m.shared.world.flags t m.me := by
  have ⟨base, assumed, duty, above, _⟩ := awaited_duty follows t me.role
  have keeps := ok.keeps base assumed duty
  suffices unbound : (m.me.pc.exiting → o.rankOf t = 0 ∧ ∀ n ∈ m.me.held, o.rank (.monitor n) = 0) ∧
      (m.me.role = .slot → o.rankOf t = 0) ∧ ∀ n ∈ m.me.kept, o.rank (.monitor n) = 0 by
    refine ⟨fun base' assumed' duty' => ?_, unbound.1, unbound.2.1, unbound.2.2⟩
    have fresh : m.me.role ≠ .own ∧ m.me.held = [] ∧ m.me.pc = .run false ∧
        (∃ r, m.me.code = sc.routine r) → Keeps o m.shared.world.flags base' assumed' m.me := by
      intro ⟨role, held, pc, r, code⟩
      rw [Duty, if_neg role] at duty'
      exact ⟨by rw [held, code, duty'.1]; exact routine_allowed follows r, by simp [pc]⟩
    exact (keeps.step d).elim
      (fun same => ((ok.keeps _ _ (same.1 ▸ duty')).step d).elim (·.2) fresh) fresh
  obtain ⟨-, exiting, slot, kept⟩ := ok
  cases d
  case exit op _ _ _ code exits _ =>
    have permits := allows_first (code ▸ keeps.1)
    have free : o.level base me.held ≤ 0 := by
      cases op <;> cases exits <;> exact Nat.le_of_eq (of_decide_eq_true permits)
    have ⟨_, monitors⟩ := o.level_le.1 free
    exact ⟨fun _ => ⟨by omega, fun m mem => Nat.le_zero.1 (monitors m mem)⟩, slot, kept⟩
  case leave =>
    refine ⟨fun h => ⟨slot ?_, nofun⟩, slot, kept⟩
    revert h
    cases me.role <;> simp [Role.after, Pc.exiting]
  case unwind pc _ _ => exact ⟨fun h => by simp [pc, Pc.exiting] at h, slot, kept⟩
  case leaveMain kept' main => exact ⟨fun _ => ⟨main ▸ follows.2.2.2.2 kept', nofun⟩, slot, kept⟩
  case slotRoutine =>
    have ⟨free, monitors⟩ := exiting (by rw [‹me.pc = _›]; rfl)
    exact ⟨nofun, fun _ => free, List.forall_mem_append.2 ⟨monitors, kept⟩⟩
  case handle | nextFinalizer => exact ⟨nofun, nofun, kept⟩
  all_goals first
    | exact ⟨exiting, slot, kept⟩
    | exact ⟨Bool.noConfusion, slot, kept⟩
    | exact ⟨fun _ => exiting (by rw [‹me.pc = _›]; rfl), slot, kept⟩

private theorem launched_ok (d : Does sc s t me m) (h : m.launch = some (u, th))
    (ok : Obeys o flags u (s.thread u)) : Obeys o flags u th := by
  cases d <;> cases h
  case start | startHook =>
    exact ⟨fun _ _ duty => ⟨(ok.keeps _ _ duty).1, nofun⟩, nofun, ok.slot, ok.kept⟩
  all_goals exact ⟨fun _ _ _ => ⟨rfl, nofun⟩, by simp [Pc.exiting, Order.rankOf], nofun, nofun⟩

private theorem body_allowed (follows : sc.Follows o) {i}
    (duty : Duty o (.named i) .own base assumed) :
    o.allows base (assumed ++ []) [] (sc.thread i).body := by
  by_cases declared : i < sc.threads.length
  · have := follows.2.2.2.1 i (List.mem_range.2 declared)
    rcases duty with ⟨rfl, rfl⟩ | ⟨rfl, rfl⟩ <;> simp [this, Order.rankOf, Order.needsOf]
  · simp [Scenario.thread, List.getElem?_eq_none (Nat.le_of_not_lt declared), Order.allows]

theorem obeys (follows : sc.Follows o) (run : sc.system.Run log s) :
    ∀ t, Obeys o s.shared.world.flags t (s.thread t) := by
  apply run_induction run (P := fun _ s => ∀ t, Obeys o s.shared.world.flags t (s.thread t))
  · intro t
    refine init_cases (sc := sc) t ?_ ?_ ?_ ?_
    · rintro rfl; exact ⟨fun _ _ _ => ⟨rfl, nofun⟩, fun _ => ⟨rfl, nofun⟩, nofun, nofun⟩
    · exact fun _ _ => ⟨fun _ _ _ => ⟨rfl, nofun⟩, nofun, nofun, nofun⟩
    · exact ⟨fun _ _ _ => ⟨rfl, nofun⟩, nofun, nofun, nofun⟩
    · rintro i _ rfl (rfl | rfl) <;>
        exact ⟨fun _ _ duty => ⟨body_allowed follows duty, nofun⟩, nofun, nofun, nofun⟩
  · intro log s t m _ d ih u
    have old : Obeys o m.shared.world.flags u (s.thread u) :=
      { ih u with keeps := fun _ _ duty => ((ih u).keeps _ _ duty).mono d.grows.1 }
    exact State.after_cases (P := Obeys o m.shared.world.flags u) u
      (fun h => h ▸ own_ok follows d (ih t)) (fun _ h => launched_ok d h old) fun _ _ => old

def Work.mentions : Work → List Nat
  | .hooks toStart toJoin => toStart ++ toJoin
  | .host h toStart toJoin => h :: (toStart ++ toJoin)
  | .awaitHook h toJoin => h :: toJoin
  | _ => []

/-- The thread may be a hook. -/
abbrev Order.Lists (o : Order) (h : Nat) : Prop := 0 < o.rank (.thread h) ∧ o.needs h = []

theorem hooks_listed (follows : sc.Follows o) (run : sc.system.Run log s) :
    (∀ h ∈ s.shared.hooks, o.Lists h.1) ∧ ∀ h ∈ s.shared.work.mentions, o.Lists h := by
  apply run_induction run (by simp [Work.mentions])
    (P := fun _ s => (∀ h ∈ s.shared.hooks, o.Lists h.1) ∧ ∀ h ∈ s.shared.work.mentions, _)
  intro log s t m run d ih
  rw [State.after_shared]
  cases d
  any_goals exact ih
  case add code _ _ =>
    have ⟨_, _, duty, _⟩ := awaited_duty follows t (s.thread t).role
    have permits := allows_first (code ▸ ((obeys follows run t).keeps _ _ duty).1)
    exact ⟨List.forall_mem_cons.2 ⟨of_decide_eq_true permits, ih.1⟩, ih.2⟩
  all_goals (clear follows; dsimp only; grind [Work.mentions])

theorem never_restarts (follows : sc.Follows o) : sc.NeverRestarts := by
  refine .inr fun r => ?_
  have allowed := routine_allowed (set := []) follows r
  generalize sc.routine r = code at allowed
  suffices ∀ set held, o.allows (o.rank .routines) set held code → ∀ op ∈ code, op.exits = false from
    this _ _ allowed
  clear allowed
  induction code with
  | nil => nofun
  | cons op rest ih =>
    intro set held allowed
    have high := Nat.lt_of_lt_of_le follows.1 (o.level_le.1 (Nat.le_refl (o.level _ held))).1
    have permits := allows_first allowed
    unfold Order.allows at allowed
    replace allowed := (Bool.and_eq_true_iff.1 allowed).2
    refine List.forall_mem_cons.2 ⟨?_, ?_⟩
    · cases op <;> first | rfl | exact absurd (of_decide_eq_true permits) (Nat.ne_of_gt high)
    · split at allowed <;> first | exact ih _ _ allowed | exact ih _ _ (Bool.and_eq_true_iff.1 allowed).1

end Curfew
