"""Reading aids are on in new studies. Those that exist keep the protocol that they began with."""

from django.db import migrations, models

HELP = "Light up the evidence that a sentence of the rationale is about. It gives no verdict."


class Migration(migrations.Migration):
    dependencies = [("annotation", "0013_judges")]

    operations = [
        migrations.AddField("study", "reading_aids", models.BooleanField(default=False)),
        migrations.AlterField("study", "reading_aids", models.BooleanField(default=True, help_text=HELP)),
        migrations.AddField("study", "reading_aids_varied", models.BooleanField(default=False, editable=False)),
    ]
