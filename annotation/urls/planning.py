from django.urls import path

from annotation.views import planning

urlpatterns = [
    path("s/<slug:study>/plan/", planning.page, name="plan"),
    path("s/<slug:study>/plan/curve.<slug:kind>", planning.curve, name="plan-curve"),
    path("s/<slug:study>/plan/apply/", planning.apply, name="plan-apply"),
    path("s/<slug:study>/plan/remove/", planning.remove, name="plan-remove"),
]
