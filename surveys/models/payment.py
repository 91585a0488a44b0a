from django.db import models
from django.db.models import Q
from django.utils import timezone

from surveys.models.participation import Participant
from surveys.models.studies import Study


class ProlificStudy(models.Model):
    """The study's counterpart on Prolific."""

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True, related_name="on_prolific")
    internal_name = models.CharField(max_length=100)
    """Chosen before the draft is made, so that the draft can be found if Prolific's reply is lost."""
    requested_at = models.DateTimeField(null=True, blank=True)
    """When a draft was asked for, as long as it is not known whether Prolific made it."""
    prolific_id = models.CharField(max_length=64, blank=True)

    def __str__(self) -> str:
        return self.internal_name


class Submission(models.Model):
    """Prolific's record of one person, as it was last read. It holds no more than payment needs."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="submissions")
    prolific_id = models.TextField(blank=True)
    """In lower case, as `participant_id` is."""
    participant_id = models.TextField(blank=True)
    """Empty where Prolific withholds it."""
    status = models.TextField()
    code = models.TextField(blank=True)
    bonus_cents = models.PositiveIntegerField(default=0)
    """What Prolific says it has paid in bonuses. Only its API tells."""
    read_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"submission {self.pk}"


class BonusPayment(models.Model):
    """Bonuses that were paid together, through Prolific's API or by hand."""

    class State(models.TextChoices):
        SENT = "sent", "Outcome unknown"
        PAID = "paid"
        FAILED = "failed", "Not paid"

    study = models.ForeignKey(Study, models.CASCADE, related_name="bonus_payments")
    prolific_id = models.CharField(max_length=64, blank=True)
    """Empty for a payment by hand."""
    state = models.CharField(max_length=10, choices=State)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            # Prolific pays again if it gets the same id again.
            models.UniqueConstraint(name="each_payment_sent_once", fields=["prolific_id"], condition=~Q(prolific_id=""))
        ]

    def __str__(self) -> str:
        return f"payment {self.pk}"


class Bonus(models.Model):
    """One participant's share of a payment."""

    payment = models.ForeignKey(BonusPayment, models.CASCADE, related_name="bonuses")
    participant = models.ForeignKey(Participant, models.SET_NULL, null=True, related_name="bonuses")
    """None once the participant is deleted. The money was spent all the same."""
    cents = models.PositiveIntegerField()

    class Meta:
        verbose_name_plural = "bonuses"

    def __str__(self) -> str:
        return f"bonus {self.pk}"
