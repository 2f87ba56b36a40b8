package io.shuffleseal.spark.internal.rpc;

import io.shuffleseal.spark.internal.rules.Reply;

/** The driver's answer to a reader that has reached the end of its rows. */
public final class Ruling {
  public static final Ruling FINE = new Ruling(Reply.READ_ON, "");

  public final Reply reply;
  public final String evidence;

  public Ruling(Reply reply, String evidence) {
    this.reply = reply;
    this.evidence = evidence;
  }

  String[] encode() {
    return new String[] {reply.name(), evidence};
  }

  static Ruling decode(String[] fields) {
    return new Ruling(Reply.valueOf(fields[0]), fields[1]);
  }
}
