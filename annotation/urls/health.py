from django.urls import path

from annotation.views import health

urlpatterns = [path("health/", health.health, name="health")]
