from django.contrib import admin
from django.urls import path

from .models import Patient

admin.site.register(
    Patient,
    list_display=["id", "email", "chart"],
    search_fields=["email__exact"],
    sortable_by=["id"],
)
urlpatterns = [path("admin/", admin.site.urls)]
