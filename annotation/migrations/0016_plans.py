import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('annotation', '0015_methods_and_checklist'),
    ]

    operations = [
        migrations.AddField(
            model_name='item',
            name='wanted',
            field=models.PositiveIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name='study',
            name='currency',
            field=models.CharField(blank=True, help_text='Of the hourly pay, such as EUR.', max_length=16),
        ),
        migrations.AddField(
            model_name='study',
            name='design',
            field=models.JSONField(blank=True, default=dict, editable=False),
        ),
        migrations.AddField(
            model_name='study',
            name='hourly_pay',
            field=models.FloatField(blank=True, help_text='What a person is paid for an hour, for plans and for the Methods text. Leave empty if unknown.', null=True, validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(1000000000)]),
        ),
    ]
