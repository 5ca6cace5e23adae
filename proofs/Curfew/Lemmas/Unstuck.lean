import Curfew.Lemmas.Order
import Curfew.Lemmas.Stuck

/-! # Under an order, the waits from the runner climb for ever, which they cannot -/
namespace Curfew

variable {sc : Scenario} {o : Order} {s : State} {t : Tid} {log : List Event}

/-- Thread `t` keeps to the order at `level` or above, and the flags that it counts on are set. -/
private def Bound (o : Order) (s : State) (t : Tid) (level : Nat) : Prop :=
  (s.thread t).alive ∧ (s.thread t).pc.exiting = false ∧ ∃ base assumed,
    Keeps o s.shared.world.flags base assumed (s.thread t) ∧ assumed ⊆ s.shared.world.flags ∧
      level ≤ o.level base (s.thread t).held

private theorem awaited_bound (follows : sc.Follows o) (run : sc.system.Run log s)
    (alive : (s.thread t).alive) (listed : 0 < o.rankOf t)
    (set : o.needsOf t ⊆ s.shared.world.flags) :
    Bound o s t (o.rankOf t) :=
  have ok := obeys follows run t
  have ⟨base, assumed, duty, above, needed⟩ := awaited_duty follows t (s.thread t).role
  ⟨alive, Bool.eq_false_iff.2 fun h => Nat.ne_of_gt listed (ok.exiting h).1, base, assumed,
    ok.keeps _ _ duty, needed.trans set, Nat.le_trans above (o.level_le.1 (Nat.le_refl _)).1⟩

private theorem holder_bound {m} (follows : sc.Follows o) (run : sc.system.Run log s)
    (holds : m ∈ (s.thread t).monitors) (listed : 0 < o.rank (.monitor m)) :
    Bound o s t (o.rank (.monitor m)) := by
  have ok := obeys follows run t
  have held := (List.mem_append.1 holds).resolve_right fun h => Nat.ne_of_gt listed (ok.kept m h)
  have ⟨base, duty⟩ : ∃ base, Duty o t (s.thread t).role base [] := by
    by_cases own : (s.thread t).role = .own
    · exact ⟨0, by simp [Duty, own]⟩
    · exact ⟨o.rank .routines, by simp [Duty, own]⟩
  exact ⟨holder_alive run holds,
    Bool.eq_false_iff.2 fun h => Nat.ne_of_gt listed ((ok.exiting h).2 m held),
    base, [], ok.keeps _ _ duty, nofun, (o.level_le.1 (Nat.le_refl _)).2 m held⟩

/-- A bound thread that cannot move waits for one that is bound at a later place in the order. -/
private theorem climbs {level} (follows : sc.Follows o) (run : sc.system.Run log s)
    (begun : s.shared.begun) (stuck : sc.system.Stuck s) (bound : Bound o s t level)
    (high : 0 < level) :
    ∃ u r, level < o.rank r ∧ Bound o s u (o.rank r) := by
  obtain ⟨alive, inside, base, assumed, ⟨allows, joins⟩, set, above⟩ := bound
  have known {f} (mem : f ∈ assumed ++ s.shared.world.flags) : f ∈ s.shared.world.flags :=
    (List.mem_append.1 mem).elim (set ·) id
  rcases blocked_cases run begun alive (stuck.blocked t) with ⟨_, f, _, at_, unset⟩ | ⟨u, waits, live⟩
  · rw [at_.2] at allows
    have permits := allows_first allows
    have := of_decide_eq_true permits
    exact absurd (known (this.resolve_left (by omega))) unset
  cases waits
  case join u pc =>
    have ⟨later, needs⟩ := (of_decide_eq_true (joins u pc)).resolve_left (by omega)
    exact ⟨_, .thread u, by omega,
      awaited_bound follows run live (Nat.zero_lt_of_lt later) fun f mem => known (needs f mem)⟩
  case monitor m _ at_ free holds =>
    have later := ((of_decide_eq_true (allows_first (at_.2 ▸ allows))).resolve_left
      (by omega)).resolve_left fun held => free (List.mem_append_left _ held)
    exact ⟨u, .monitor m, by omega, holder_bound follows run holds (Nat.zero_lt_of_lt later)⟩
  all_goals (clear follows allows joins; grind only [Pc.exiting])

private theorem none_bound {level} (follows : sc.Follows o) (run : sc.system.Run log s)
    (begun : s.shared.begun) (stuck : sc.system.Stuck s) (bound : Bound o s t level)
    (high : 0 < level) :
    False := by
  induction room : o.listed.length - level using Nat.strongRecOn generalizing t level with | _ n ih
  have ⟨u, r, later, bound⟩ := climbs follows run begun stuck bound high
  have := o.rank_le r
  exact ih _ (by omega) bound (by omega) rfl

theorem not_stuck (follows : sc.Follows o) (total : sc.dialect.startedHookThrows = false)
    (run : sc.system.Run log s) (begun : s.shared.begun) : ¬ sc.system.Stuck s := by
  intro stuck
  have impossible {t level} := none_bound (t := t) (level := level) follows run begun stuck
  have ⟨t, runs⟩ := stuck_has_runner total run begun stuck
  have alive := runner_alive run runs
  have place := (roles run t).runs runs
  have inRoutine (inside : (s.thread t).pc.exiting = false) (role : (s.thread t).role = .slot) :=
    impossible ⟨alive, inside, o.rank .routines, [],
      (obeys follows run t).keeps _ _ (by simp [Duty, role]), nofun,
      (o.level_le.1 (Nat.le_refl _)).1⟩ follows.1
  have slot := (roles run t).slot
  have none := stuck.blocked t
  rcases blocked_cases run begun alive none with ⟨_, _, _, ⟨pc, -⟩, -⟩ | ⟨u, waits, live⟩
  · exact inRoutine (congrArg Pc.exiting pc) (by simp_all [Pc.place])
  cases waits
  case hook h _ _ _ work =>
    have ⟨listed, needs⟩ := (hooks_listed follows run).2 h (by rcases work with w | w <;> simp [w, Work.mentions])
    exact impossible (awaited_bound follows run live listed (by simp [Order.needsOf, needs])) listed
  case finalizers => exact impossible (awaited_bound follows run live follows.1 nofun) follows.1
  case sequence either _ =>
    rcases either with pc | pc
    · simp only [pc, Pc.place] at place slot; clear follows; grind only
    · simp [Scenario.movesOf, moves, pc, takeMonitor, runs] at none
  all_goals (clear follows impossible; grind only [Pc.place, Pc.exiting])

end Curfew
