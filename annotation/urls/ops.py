from django.urls import path

from annotation.views.ops import health

urlpatterns = [path("health/", health.health, name="health")]
