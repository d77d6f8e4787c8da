(** Occam's bound, for models that may read some rows of the sample. *)

From Marginlab Require Import Probability Rademacher PacBayes Statements.

(** Chernoff's bound. Of all samples that are too good, the one with the most errors fixes the exponent. *)
Lemma chernoff_kl {Z} (D : weighted Z) {HD : distribution D} m loss c : (1 <= m)%nat -> (forall z, 0 <= loss z <= 1) ->
  Pr (draws D m) (fun s => mean s loss < E D loss /\ ~ kl_at_most (mean s loss) (E D loss) c) <= exp (- (INR m * c)).
Proof.
  intros Hm%INR_ge_1 Unit. pose proof (E_range D loss 0 1 (fun z _ => Unit z)) as Hp. set (p := E D loss) in *.
  destruct (Rlt_le_dec c 0); [eapply Rle_trans; [apply (Pr_range _) | rewrite <- exp_0; apply exp_mono; nra]|].
  set (Bad s := mean s loss < p /\ ~ kl_at_most (mean s loss) p c).
  destruct (finite_witnesses (support (draws D m)) Bad eq) as (bad & AllBad & Found).
  assert (Listed : forall s, In s (support (draws D m)) -> Bad s -> In s bad).
  { intros s Hs ?. destruct (Found s Hs) as (? & ? & ->); eauto. }
  destruct bad as [| first rest]; [rewrite (Pr_never _); [positive | exact Listed]|].
  pose proof (maximum_ge (first :: rest) (fun s => mean s loss)) as Top.
  destruct (maximum_attained (first :: rest) (fun s => mean s loss)) as (top & [Low Far]%AllBad & Eq); [easy|].
  rewrite Eq in Top.
  apply not_all_ex_not in Far as [[u v] Far]. pose proof (gap_same (u, v) p Hp) as Same.
  assert (u <= v) by (unfold gap in *; simpl in *; nra).
  rewrite <- Rminus_0_l.
  eapply Rle_trans; [| apply (chernoff (draws D m) (fun s => sum s (fun z => gap (u, v) (loss z) p)))].
  - apply (Pr_le _). intros s Hs Few%Listed%Top; [| easy]. apply support_draws in Hs as [<- _].
    assert (distribution (uniform s)) by (apply uniform_distribution, INR_le; simpl; lra).
    replace (sum s _) with (INR (length s) * mean s (fun z => gap (u, v) (loss z) p)) by (unfold mean; field; lra).
    rewrite <- E_uniform, (E_gap _), (E_const _), E_uniform. apply Rmult_le_compat_l; [lra|]. unfold gap in *.
    simpl in *. nra.
  - rewrite E_draws_exp, exp_0, <- (pow1 m). apply pow_incr. split; [left; now apply E_exp_pos|].
    set (x := p * exp u + (1 - p) * exp v).
    apply Rle_trans with (E D (fun z => exp (1 - x) * (exp v + (exp u - exp v) * loss z))).
    + apply (E_le _). intros z _.
      replace (gap _ _ _) with (1 - x + ((1 - loss z) * v + loss z * u)) by (unfold gap, x; simpl; ring).
      rewrite exp_plus. apply Rmult_le_compat_l; [positive|]. pose proof (exp_convex _ v u (Unit z)). lra.
    + rewrite E_scale, E_plus, E_scale, (E_const _). fold p. pose proof (exp_tangent (1 - x) 0) as T.
      rewrite exp_0 in T. unfold x in *. lra.
Qed.

Lemma rows_length {Z} which marks : forall s : list Z, length s = length marks ->
  length (rows which marks s) = length (rows which marks marks).
Proof.
  enough (forall A B (s : list A) (t : list B), length s = length t ->
    length (rows which marks s) = length (rows which marks t)) by auto.
  induction marks; intros A B [| z s] [| y t] [=]; try easy. simpl. destruct Bool.eqb; simpl; auto.
Qed.

Lemma sum_rows {Z} (f : Z -> R) marks : forall s, length s = length marks ->
  sum s f = sum (rows true marks s) f + sum (rows false marks s) f.
Proof. induction marks as [| [] marks IH]; intros [| z s] [= ]; simpl; rewrite ?(IH s) by easy; lra. Qed.

(** The rows that are picked and those that are left are two independent samples. *)
Lemma E_rows {Z} (D : weighted Z) marks : forall F,
  E (draws D (length marks)) (fun s => F (rows true marks s) (rows false marks s))
  = E (draws D (picked marks)) (fun read => E (draws D (length (rows false marks marks))) (F read)).
Proof.
  unfold picked. induction marks as [| [] marks IH]; intros F; cbn [length rows Bool.eqb].
  - now rewrite !E_draws_0.
  - rewrite !E_draws_S. apply E_ext. intros z _. apply (IH (fun read => F (z :: read))).
  - setoid_rewrite E_draws_S. rewrite (E_swap (draws D _) D). apply E_ext. intros z _.
    apply (IH (fun read rest => F read (z :: rest))).
Qed.

Theorem occam_holds : occam.
Proof.
  intros Z C D coded K marks loss m delta HD Kraft Marks Unit Hd. pose (n c := length (rows false (marks c) (marks c))).
  pose (Far c read rest := (1 <= n c)%nat /\ mean rest (loss c read) < E D (loss c read) /\
    ~ kl_at_most (mean rest (loss c read)) (E D (loss c read)) ((K c + ln (1 / delta)) / INR (n c))).
  pose (Bad s c := Far c (rows true (marks c) s) (rows false (marks c) s)).
  destruct (finite_witnesses (support (draws D m)) coded Bad) as (found & Coded & Found), (distinct found)
    as (l & Once & ? & ?).
  apply (with_confidence_intro D m delta (fun s => exists c, coded c /\ Bad s c)).
  - apply Rle_trans with (sum l (fun c => delta * exp (- K c)));
      [| rewrite sum_scale; specialize (Kraft l Once ltac:(auto)); nra].
    eapply Rle_trans; [| eapply Rle_trans; [apply (union_bound (draws D m) l (fun c s => Bad s c)) | apply sum_le]].
    + apply (Pr_le _). intros s Hs (c & ? & ?)%(Found s Hs). eauto.
    + intros c ?. unfold Pr, Bad. rewrite <- (Marks c), (E_rows D _ (fun u v => indicator (Far c u v))) by auto.
      apply (E_at_most _). intros read _. fold (n c) (Pr (draws D (n c)) (Far c read)).
      destruct (le_lt_dec 1 (n c)) as [Hn |]; [| rewrite (Pr_never _); [positive | intros ? _ []; lia]].
      eapply Rle_trans; [apply (Pr_le _); intros ? _ [_ Rare]; exact Rare|].
      eapply Rle_trans; [now apply chernoff_kl|]. rewrite ln_quotient, ln_1 by lra. apply INR_ge_1 in Hn.
      rewrite <- (exp_ln delta) at 2 by easy. rewrite <- exp_plus. right. f_equal. field. lra.
  - intros s Len _ Good c L r own Hc Low Few Room. unfold occam.conditions in Room. pose proof (Marks c Hc) as Each.
    assert (Count : INR m = INR (picked (marks c)) + INR (n c)).
    { pose proof (sum_rows (fun _ => 1) (marks c) _ eq_refl) as S. rewrite !sum_const, Each in S.
      unfold picked, n. lra. }
    pose proof (pos_INR (picked (marks c))). pose proof (sum_rows own (marks c) s ltac:(lia)) as Split.
    assert (Pos : forall u, 0 <= sum u own) by (intros; apply sum_nonneg; intros; apply Unit).
    set (rest := rows false _ s) in *. pose proof (Pos rest). pose proof (Pos (rows true (marks c) s)).
    assert (Mean : mean rest own = sum rest own / INR (n c)) by (unfold mean, rest; now rewrite rows_length by lia).
    assert (Spread : forall x y, 0 <= x <= y -> x / INR (n c) <= y / (INR m + -1 * r)).
    { intros x y ?. apply Rmult_le_compat; [lra | positive | lra | apply Rinv_le_contravar; lra]. }
    apply (below_inverse (mean rest own) _ ((K c + ln (1 / delta)) / INR (n c))).
    + rewrite Mean. split; [positive | apply Spread]. unfold mean in Low. rewrite Len in Low.
      replace (sum s own) with (sum s own / INR m * INR m) in Split by (field; lra). nra.
    + apply (E_at_most _). intros. apply Unit.
    + intros ?. apply NNPP. intros ?. apply Good. exists c. repeat split; try easy. apply (INR_lt 0). simpl. lra.
    + intros Sign. apply Spread. split; [| lra].
      replace (K c + _) with ((K c + ln (1 / delta)) / INR (n c) * INR (n c)) by (field; lra). positive.
Qed.
