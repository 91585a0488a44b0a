from celery import Celery

app = Celery("xaistudy")
app.config_from_object("django.conf:settings", namespace="CELERY")
