"""A Django site that saves an order with 20 lines, for docs/slow-server.md."""

import django
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection, models
from django.http import HttpRequest, HttpResponse
from django.urls import path

DATABASE = {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.db"}
settings.configure(
    ALLOWED_HOSTS=["127.0.0.1"],
    DATABASES={"default": DATABASE},
    ROOT_URLCONF=__name__,
    SECRET_KEY="unused",
)
django.setup()


class Line(models.Model):
    product = models.IntegerField()

    class Meta:
        app_label = "shop"


def order(request: HttpRequest) -> HttpResponse:
    for product in range(20):
        Line.objects.create(product=product)
    return HttpResponse("saved\n")


urlpatterns = [path("order", order)]
app = get_wsgi_application()

if __name__ == "__main__":
    with connection.schema_editor() as editor:
        editor.create_model(Line)
