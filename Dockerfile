FROM python:3.11-slim

WORKDIR /app
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
COPY pyproject.toml README.md LICENSE app.py ./
COPY assets assets
COPY dmmd_dash dmmd_dash
ARG EXTRAS=""
RUN pip install --no-cache-dir -c requirements.txt ".$EXTRAS"
RUN useradd --create-home --uid 10001 dmmd && install -d -o dmmd /data

USER dmmd
ENV DMMD_DATA_DIR=/data HF_HOME=/data/cache/huggingface
VOLUME /data
EXPOSE 8050
HEALTHCHECK --start-period=20s CMD python -c "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8050/healthz')"
CMD ["dmmd", "serve", "--host", "0.0.0.0"]
