# From the project's root: docker build --file deploy/Dockerfile --tag supportgate .
FROM python:3.12-slim

WORKDIR /src
COPY pyproject.toml requirements.lock README.md ./
COPY supportgate_dagster supportgate_dagster
COPY data/brands data/brands
RUN pip install --no-cache-dir --constraint requirements.lock ".[openai,anthropic]" \
    && useradd --uid 10001 --create-home supportgate \
    && install --directory --owner supportgate --mode 700 /var/lib/supportgate

USER 10001
WORKDIR /var/lib/supportgate
# The encoder is downloaded at first use, into the volume.
ENV SUPPORTGATE_HOME=/var/lib/supportgate HF_HOME=/var/lib/supportgate/huggingface
VOLUME /var/lib/supportgate
EXPOSE 8000
ENTRYPOINT ["supportgate"]
CMD ["serve", "--host", "0.0.0.0"]
