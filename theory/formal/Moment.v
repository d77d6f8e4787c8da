(** Maurer's moment bound, E exp(m kl) ≤ 2√m, for every m ≥ 1 and for draws that need not share a law. *)

From Coquelicot Require Import Coquelicot.
From Marginlab Require Import Probability Symmetrization.

(** kl(q‖p) is the supremum of this over u and v. It is linear in (q, p), and finite even if p is 0 or 1. *)
Definition gap (w : R * R) (q p : R) : R :=
  q * fst w + (1 - q) * snd w + 1 - p * exp (fst w) - (1 - p) * exp (snd w).

(** * Stirling's formula, as far as it is needed *)

(** nⁿ e⁻ⁿ / n!, the largest chance that a Poisson law gives to n. *)
Definition peak n := INR n ^ n * exp (- INR n) / INR (fact n).

Lemma peak_pos n : 0 < peak n.
Proof.
  pose proof (INR_fact_lt_0 n). unfold peak. destruct n; [simpl; positive|]. pose proof (INR_ge_1 (S n) ltac:(lia)).
  positive.
Qed.

Lemma below_peak n x : 0 <= x -> x ^ n * exp (- x) / INR (fact n) <= peak n.
Proof.
  intros Hx. pose proof (INR_fact_lt_0 n). apply Rmult_le_compat_r; [positive|].
  destruct (Nat.eq_dec n 0) as [-> | ?]; [simpl; rewrite !Rmult_1_l; apply exp_mono; lra|].
  pose proof (INR_ge_1 n ltac:(lia)). apply Rle_trans with ((INR n * exp (x / INR n - 1)) ^ n * exp (- x)).
  - apply Rmult_le_compat_r, pow_incr; [positive | split; [easy|]]. pose proof (exp_ineq1_le (x / INR n - 1)).
    replace x with (INR n * (x / INR n)) at 1 by (field; lra). nra.
  - rewrite Rpow_mult_distr, exp_pow, Rmult_assoc, <- exp_plus. right. do 2 f_equal. field. lra.
Qed.

Lemma peak_S n : (1 <= n)%nat -> peak (S n) = peak n * exp (INR n * ln (1 + / INR n) - 1).
Proof.
  intros ?%INR_ge_1. pose proof (INR_fact_lt_0 n). unfold peak, Rminus.
  rewrite exp_plus, <- exp_pow, exp_ln, fact_simpl, mult_INR, S_INR, Ropp_plus_distr, exp_plus by positive.
  cbn [pow]. replace (INR n + 1) with (INR n * (1 + / INR n)) at 2 by (field; lra).
  rewrite Rpow_mult_distr. field. lra.
Qed.

Lemma peak_slow j m : (1 <= j <= m)%nat -> INR j * peak j <= INR m * peak m.
Proof.
  intros [? L]. induction L as [| m ? IH]; [lra|]. pose proof (INR_ge_1 m ltac:(lia)). pose proof (peak_pos m).
  rewrite peak_S, S_INR by lia. set (x := ln _). enough (INR m <= (INR m + 1) * exp (INR m * x - 1)) by nra.
  assert (Hx : exp x = 1 + / INR m) by (apply exp_ln; positive).
  pose proof (exp_tangent x 0) as T. rewrite exp_0, Hx in T. assert (INR m * / INR m = 1) by (field; lra).
  assert (1 <= (INR m + 1) * x) by nra. pose proof (exp_ineq1_le (INR m * x - 1)). nra.
Qed.

Lemma ln_pade x : 0 < x -> ln (1 + x) <= x * (6 + x) / (6 + 4 * x).
Proof.
  intros Hx. destruct (MVT_cor2 (fun y => y * (6 + y) / (6 + 4 * y) - ln (1 + y))
                                (fun y => 4 * y ^ 3 / ((6 + 4 * y) ^ 2 * (1 + y))) 0 x Hx) as (c & Eq & ?).
  - intros y ?. apply is_derive_Reals. auto_derive; [lra | field; lra].
  - rewrite !Rplus_0_r, ln_1 in Eq. enough (0 <= 4 * c ^ 3 / ((6 + 4 * c) ^ 2 * (1 + c)) * (x - 0)) by lra. positive.
Qed.

Lemma peak_small n : (1 <= n)%nat -> peak n <= sqrt (INR n + 1) - sqrt (INR n).
Proof.
  intros Hn. assert (Square : peak n ^ 2 * (INR n + 2 / 3) <= 1 / 4).
  { induction Hn as [| n Hn IH].
    - pose proof (pow_incr (1 + / 10) (exp (/ 10)) 10) as e. rewrite exp_pow in e.
      replace (INR 10 * / 10) with 1 in e by (simpl; lra). pose proof (exp_ineq1_le (/ 10)).
      assert (peak 1 * exp 1 = 1) by (unfold peak; simpl; rewrite exp_Ropp; field; positive).
      pose proof (peak_pos 1). assert (peak 1 <= 100 / 259) by (assert (259 / 100 <= exp 1) by lra; nra). simpl. nra.
    - rewrite peak_S, S_INR, Rpow_mult_distr, exp_pow, Rmult_assoc by easy. apply INR_ge_1 in Hn.
      eapply Rle_trans; [apply Rmult_le_compat_l; [positive|] | apply IH]. set (c := INR n + 2 / 3).
      assert (Pade : INR 2 * (INR n * ln (1 + / INR n) - 1) <= - / c).
      { pose proof (ln_pade (/ INR n) ltac:(positive)).
        replace (- / c) with (2 * (INR n * (/ INR n * (6 + / INR n) / (6 + 4 * / INR n)) - 1))
          by (unfold c; field; lra).
        simpl. nra. }
      apply exp_mono in Pade. pose proof (exp_tangent (- / c) 0) as T. rewrite exp_0 in T.
      replace (INR n + 1 + _) with ((1 + (0 - - / c)) * c) by (unfold c; field; lra).
      assert (0 < c /\ 0 < / c) as [] by (unfold c; positive). rewrite <- Rmult_assoc. rewrite <- (Rmult_1_l c) at 3.
      apply Rmult_le_compat_r; nra. }
  pose proof (pos_INR n). pose proof (peak_pos n). pose proof (sqrt_sqrt (INR n)). pose proof (sqrt_sqrt (INR n + 1)).
  pose proof (sqrt_pos (INR n)). pose proof (sqrt_lt_R0 (INR n + 1)). set (a := sqrt (_ + 1)) in *.
  set (b := sqrt _) in *. assert ((a + b) ^ 2 <= 4 * (INR n + 2 / 3)) by (pose proof (pow2_ge_0 (a - b)); lra).
  assert ((peak n * (a + b)) ^ 2 <= 1) by (pose proof (pow2_ge_0 (peak n)); nra).
  apply (Rmult_le_reg_r (a + b)); [lra|]. replace ((a - b) * _) with 1 by lra. nra.
Qed.

(** An inner term is at most peak j + peak (m − j), and the bounds on those telescope. *)
Lemma peaks_total m : (1 <= m)%nat -> sum (seq 0 (S m)) (fun j => peak j * peak (m - j) / peak m) <= 2 * sqrt (INR m).
Proof.
  intros Hm. pose proof (peak_pos m). assert (Zero : peak 0 = 1) by (unfold peak; simpl; rewrite Ropp_0, exp_0; lra).
  assert (Part : forall n k, (n + S k = m)%nat -> sum (seq 0 (S n)) (fun j => peak j * peak (m - j) / peak m)
                                                  <= sqrt (INR (S n)) + sqrt (INR m) - sqrt (INR (S k))).
  { induction n; intros k Eq.
    - cbn [seq sum]. change (S k = m) in Eq. change (INR 1) with 1. rewrite Nat.sub_0_r, Zero, Eq, sqrt_1.
      right. field. lra.
    - rewrite seq_S, sum_app. cbn [sum Nat.add]. specialize (IHn (S k) ltac:(lia)).
      replace (m - S n)%nat with (S k) by lia.
      pose proof (peak_small (S n) ltac:(lia)). pose proof (peak_small (S k) ltac:(lia)). rewrite <- !S_INR in *.
      enough (peak (S n) * peak (S k) / peak m <= peak (S n) + peak (S k)) by lra.
      pose proof (peak_slow (S n) m ltac:(lia)). pose proof (peak_slow (S k) m ltac:(lia)).
      pose proof (peak_pos (S n)). pose proof (peak_pos (S k)). apply INR_ge_1 in Hm.
      apply div_le, (Rmult_le_reg_l (INR m)); [lra .. |]. rewrite <- Eq, plus_INR at 1. nra. }
  destruct m as [| n]; [lia|]. specialize (Part n O ltac:(lia)). rewrite seq_S, sum_app. cbn [sum Nat.add].
  rewrite Nat.sub_diag, Zero. change (INR 1) with 1 in Part. rewrite sqrt_1 in Part.
  replace (_ * 1 / _) with 1 by (field; lra). lra.
Qed.

(** * Sums of coins *)

(** E F(y + the number of heads), for independent coins with these chances. *)
Fixpoint coins (chances : list R) (F : R -> R) (y : R) : R :=
  match chances with [] => F y | p :: rest => (1 - p) * coins rest F y + p * coins rest F (y + 1) end.

Lemma coins_binomial p F m y :
  coins (repeat p m) F y = sum (seq 0 (S m)) (fun j => binomial_mass m p j * F (y + INR j)).
Proof.
  assert (Ends : forall n, C n 0 = 1 /\ C n n = 1).
  { intros n. unfold C. rewrite Nat.sub_diag, Nat.sub_0_r. simpl. split; field; apply INR_fact_neq_0. }
  assert (First : forall n f, sum (seq 0 (S n)) f = f O + sum (seq 0 n) (fun j => f (S j))).
  { intros. simpl. now rewrite <- seq_shift, sum_map. }
  unfold binomial_mass. revert y. induction m; intros y; [simpl; rewrite (proj1 (Ends _)), !Rplus_0_r; ring|].
  cbn [repeat coins]. rewrite !IHm, (First m), (First (S m)), !seq_S, !sum_app. cbn [sum Nat.add].
  rewrite !(proj1 (Ends _)), !(proj2 (Ends _)), !Nat.sub_diag, !Nat.sub_0_r. symmetry.
  rewrite (sum_ext _ _ (fun j => (1 - p) * (C m (S j) * p ^ S j * (1 - p) ^ (m - S j) * F (y + INR (S j)))
                                 + p * (C m j * p ^ j * (1 - p) ^ (m - j) * F (y + 1 + INR j)))).
  - rewrite sum_plus, !sum_scale, S_INR, (Rplus_comm (INR m)), (Rplus_assoc y). cbn [pow]. ring.
  - intros j ?%in_seq. rewrite <- pascal, S_INR, (Rplus_comm (INR j)), (Rplus_assoc y) by lia. cbn [Nat.sub].
    replace (m - j)%nat with (S (m - S j)) by lia. cbn [pow]. ring.
Qed.

Definition convex (F : R -> R) := forall x y p, 0 <= p <= 1 -> F ((1 - p) * x + p * y) <= (1 - p) * F x + p * F y.

Lemma coins_convex l F : (forall p, In p l -> 0 <= p <= 1) -> convex F -> convex (coins l F).
Proof.
  intros Unit HF. induction l as [| a l IH]; [easy|]. intros x y p Hp. simpl in *.
  pose proof (Unit a (or_introl eq_refl)).
  assert (Cl : convex (coins l F)) by auto. pose proof (Cl x y p Hp). pose proof (Cl (x + 1) (y + 1) p Hp).
  replace (_ + p * y + 1) with ((1 - p) * (x + 1) + p * (y + 1)) by ring. nra.
Qed.

(** Hoeffding (1956): equal chances give a convex function its largest mean. Level two coins at a time. *)
Lemma coins_level F p : convex F -> forall m l, length l = m -> (forall a, In a l -> 0 <= a <= 1) ->
  sum l (fun a => a - p) = 0 -> 0 <= p <= 1 -> forall y, coins l F y <= coins (repeat p m) F y.
Proof.
  intros HF. induction m as [| m IH]; intros [| a l] Len Unit Total Hp y; try easy; [now right|].
  injection Len as Len. simpl in Total.
  destruct (Req_dec a p) as [-> | Ne].
  { assert (L := IH l Len ltac:(auto with datatypes) ltac:(lra) Hp). pose proof (L y). pose proof (L (y + 1)). simpl.
    nra. }
  assert (exists b, In b l /\ (a - p) * (b - p) < 0) as (b & (u & v & ->)%in_split & Across).
  { apply NNPP. intros No. assert (0 <= sum l (fun b => (a - p) * (b - p))) as L.
    { apply sum_nonneg. intros b ?. apply Rnot_lt_le. eauto. }
    rewrite sum_scale in L. replace (sum l _) with (p - a) in L by lra. apply Ne. nra. }
  assert (Front : forall y, coins (u ++ b :: v) F y = coins (b :: u ++ v) F y).
  { clear. induction u; intros; [easy|]. simpl. rewrite !IHu. simpl. ring. }
  assert (Rest : forall c, In c (u ++ v) -> 0 <= c <= 1) by (intros c []%in_app_iff; auto 6 with datatypes).
  assert (0 <= a <= 1 /\ 0 <= b <= 1) as [] by (split; auto with datatypes).
  assert (L : forall y, coins (a + b - p :: u ++ v) F y <= coins (repeat p m) F y).
  { apply IH; [simpl; rewrite app_length in *; simpl in *; lia | intros c [<- | ?]; [nra | auto] | | easy].
    simpl. rewrite sum_app in *. simpl in Total. lra. }
  apply Rle_trans with (coins (p :: a + b - p :: u ++ v) F y).
  - pose proof (coins_convex _ F Rest HF y (y + 1 + 1) (1 / 2) ltac:(lra)) as Mid.
    replace (_ * y + _) with (y + 1) in Mid by lra. cbn [coins]. rewrite !Front. simpl. nra.
  - pose proof (L y). pose proof (L (y + 1)). simpl in *. nra.
Qed.

Section Moment.
Context {A B : Type} (law : A -> weighted B) (loss : B -> R) (Hloss : forall b, 0 <= loss b <= 1).

(** A loss in [0, 1] is less spread than a coin with the same mean. *)
Lemma below_coins F l : convex F -> (forall a, In a l -> distribution (law a)) -> forall y,
  E (each law l) (fun s => F (y + sum s loss)) <= coins (map (fun a => E (law a) loss) l) F y.
Proof.
  intros HF. induction l as [| a l IH]; intros Laws y; [cbn [each]; rewrite E_point; simpl; rewrite Rplus_0_r; lra|].
  rewrite E_each_cons. simpl in *. assert (distribution (law a)) by auto. set (G := coins _ F) in *.
  assert (HG : convex G) by (apply coins_convex; [intros p (c & <- & ?)%in_map_iff; apply E_range |]; auto).
  apply Rle_trans with (E (law a) (fun b => G y + (G (y + 1) - G y) * loss b)).
  - apply (E_le _). intros b _. setoid_rewrite <- Rplus_assoc. eapply Rle_trans; [apply IH; auto|].
    specialize (HG y (y + 1) _ (Hloss b)). replace (_ * y + _) with (y + loss b) in HG by ring. lra.
  - rewrite E_plus, E_scale, (E_const _). lra.
Qed.

(** The pair w may depend on the sample in any way, so this bounds the moment of kl itself. *)
Theorem maurer l (w : list B -> R * R) : (1 <= length l)%nat -> (forall a, In a l -> distribution (law a)) ->
  E (each law l) (fun s => exp (INR (length l) * gap (w s) (mean s loss) (mean l (fun a => E (law a) loss))))
  <= 2 * sqrt (INR (length l)).
Proof.
  intros Hm Laws. pose proof (each_distribution law l Laws). pose proof (INR_ge_1 _ Hm). set (p := mean l _).
  assert (Unit : forall a, In a l -> 0 <= E (law a) loss <= 1) by (intros; apply E_range; auto).
  assert (Hp : 0 <= p <= 1).
  { unfold p. rewrite <- E_uniform. apply E_range; [now apply uniform_distribution | now rewrite support_uniform]. }
  set (m := length l) in *. pose (e v x := exp (INR m * gap v (x / INR m) p)).
  assert (Ce : forall v, convex (e v)).
  { intros v x y r Hr. eapply Rle_trans; [right | now apply exp_convex]. unfold e, gap. f_equal. field. lra. }
  assert (exists F, convex F /\ (forall x, exists v, F x = e v x) /\
            forall s x, In s (support (each law l)) -> e (w s) x <= F x) as (F & HF & Met & Above).
  { induction (support (each law l)) as [| s r (F & HF & Met & Above)]; [exists (e (0, 0)); repeat split; now eauto|].
    exists (fun x => Rmax (e (w s) x) (F x)). repeat split.
    - intros x y c Hc. specialize (HF x y c Hc). specialize (Ce (w s) x y c Hc).
      pose proof (Rmax_l (e (w s) x) (F x)). pose proof (Rmax_r (e (w s) x) (F x)).
      pose proof (Rmax_l (e (w s) y) (F y)). pose proof (Rmax_r (e (w s) y) (F y)). apply Rmax_lub; nra.
    - intros x. apply Rmax_case; eauto.
    - intros t x [<- | ?]; apply Rmax_Rle; auto with real. }
  apply Rle_trans with (E (each law l) (fun s => F (0 + sum s loss))).
  { apply (E_le _). intros s Hs. rewrite Rplus_0_l. unfold mean. rewrite (proj1 (support_each _ _ _ Hs)).
    now apply Above. }
  eapply Rle_trans; [now apply below_coins|].
  eapply Rle_trans; [apply (coins_level F p HF m); [apply map_length | | | easy] |].
  - intros x (a & <- & ?)%in_map_iff. auto.
  - rewrite sum_map, sum_minus, sum_const. unfold p, mean. fold m. field. lra.
  - rewrite coins_binomial. eapply Rle_trans; [apply sum_le | now apply peaks_total]. intros j ?%in_seq.
    destruct (Met (0 + INR j)) as ([u v] & ->). pose proof (peak_pos m).
    pose proof (INR_fact_lt_0 j). pose proof (INR_fact_lt_0 (m - j)). pose proof (INR_fact_lt_0 m).
    set (x := INR m * p * exp u). set (y := INR m * (1 - p) * exp v).
    assert (0 <= x /\ 0 <= y) as [] by (unfold x, y; positive). apply le_div; [easy|].
    eapply Rle_trans; [right | apply Rmult_le_compat; [| | apply (below_peak j x) | apply (below_peak _ y)]; positive].
    replace (e _ _) with (exp u ^ j * exp v ^ (m - j) * exp (- x) * exp (- y) * exp (INR m)).
    + unfold binomial_mass, C, peak. rewrite (exp_Ropp (INR m)).
      replace (INR m ^ m) with (INR m ^ j * INR m ^ (m - j)) by (rewrite <- pow_add; f_equal; lia).
      unfold x, y. rewrite !Rpow_mult_distr. field. positive.
    + rewrite !exp_pow, <- !exp_plus, minus_INR by lia. unfold e, gap, x, y. f_equal. simpl. field. lra.
Qed.
End Moment.
