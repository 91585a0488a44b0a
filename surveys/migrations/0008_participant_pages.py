import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("surveys", "0007_factory_state")]

    operations = [
        migrations.RemoveConstraint(model_name="trial", name="one_trial_per_position"),
        migrations.RenameModel(old_name="Trial", new_name="ParticipantPage"),
        migrations.RenameField(model_name="answer", old_name="trial", new_name="page"),
        migrations.AlterField(
            model_name="participantpage",
            name="participant",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="pages",
                to="surveys.participant",
            ),
        ),
        migrations.AddConstraint(
            model_name="participantpage",
            constraint=models.UniqueConstraint(fields=("participant", "position"), name="one_page_per_position"),
        ),
    ]
